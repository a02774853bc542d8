#include "toolkit/launcher/shapes.hpp"

#include <random>

#include "support/gpu.hpp"

namespace test {
namespace {

using ringlet::detail::block_for;
using ringlet::detail::check_shape;
using ringlet::detail::grid_for;

constexpr gpu::DeviceLimits hopper{132, 1024, {1024, 1024, 64}, {0x7FFFFFFF, 65535, 65535}, 232448};

TEST(Shapes, CoverEveryElementWithNoBlockToSpare) {
  std::mt19937_64 random{7};
  const auto size = [&](unsigned bits) { return 1 + random() % (1ULL << random() % bits); };
  for (int i = 0; i < 20'000; ++i) {
    const gpu::Extent problem{size(31), i % 3 > 0 ? size(19) : 1, i % 3 > 1 ? size(19) : 1};
    const auto threads = static_cast<unsigned>(32 * (1 + random() % 32));
    const gpu::Dim block = block_for(problem, threads, hopper);
    const gpu::Dim grid = grid_for(problem, block, hopper);
    check_shape({grid, block}, hopper, {32, threads, 0, 0});
    const auto covers = [](std::size_t blocks, std::size_t each, std::size_t elements) {
      return blocks * each >= elements && (blocks - 1) * each < elements;
    };
    ASSERT_TRUE(covers(grid.x, block.x, problem.x) && covers(grid.y, block.y, problem.y) &&
                covers(grid.z, block.z, problem.z))
        << i;
  }
}

TEST(Shapes, UseTheBlockFullyAndKeepAWarpAlongARow) {
  EXPECT_EQ(block_for({1'000'000}, 768, hopper), (gpu::Dim{768}));
  EXPECT_EQ(block_for({4000, 3000}, 1024, hopper), (gpu::Dim{32, 32}));
  EXPECT_EQ(block_for({4000, 2}, 512, hopper), (gpu::Dim{256, 2}));
  EXPECT_EQ(block_for({100, 100, 100}, 512, hopper), (gpu::Dim{32, 4, 4}));
  EXPECT_EQ(block_for({4000, 60'000'000}, 1024, hopper), (gpu::Dim{1, 1024}));
  EXPECT_EQ(grid_for({0}, block_for({0}, 256, hopper), hopper), gpu::Dim{});
  EXPECT_THAT([] { grid_for({1, 1, 70'000}, {32}, hopper); }, refused("max_grid.z, 65535"));
  EXPECT_THAT([] { grid_for({~std::size_t{0}}, {1024}, hopper); }, refused("max_grid.x"));
  EXPECT_THAT([] { grid_for({1}, {0}, hopper); }, refused("block.x is 0"));
}

TEST(Shapes, AreRefusedWithTheLimit) {
  constexpr gpu::KernelResources kernel{128, 512, 1000, 0};
  const std::pair<gpu::Shape, const char*> cases[] = {
      {{{0}, {1}}, "grid.x is 0"},
      {{{1, 65536}, {1}}, "max_grid.y, 65535"},
      {{{1}, {1, 1, 65}}, "max_block.z, 64"},
      {{{1}, {64, 32}}, "device's max_block_threads, 1024"},
      {{{1}, {513}}, "kernel's max_block_threads, 512"},
      {{{1}, {1}, 231449}, "max_shared_bytes, 232448"},
      {{{1}, {1}, ~std::size_t{0}}, "max_shared_bytes"}};
  for (const auto& each : cases)
    EXPECT_THAT([&] { check_shape(each.first, hopper, kernel); }, refused(each.second));
  EXPECT_NO_THROW(check_shape({hopper.max_grid, {8, 1, 64}, 231448}, hopper, kernel));
}

}  // namespace
}  // namespace test

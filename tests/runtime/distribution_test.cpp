#include "runtime/nodes/distribution.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <ringlet/error.hpp>

namespace ringlet::detail {
namespace {

OpenNodes all_of(u32 count) {
  OpenNodes nodes{count, std::vector<u32>(count)};
  std::iota(nodes.open.begin(), nodes.open.end(), 0);
  return nodes;
}

/// Reads it as a node does.
void expect_nodes(const Distribution& distribution, const std::vector<u32>& expected, u32 nodes) {
  constexpr u32 first = 1024;
  const Homes homes = distribution.homes(Header::address(first_spawned_group, first), ~0U);
  std::vector<u32> slots(nodes);
  for (u32 i = 0; i < expected.size(); ++i) {
    const Home home = homes.of(first + i);
    ASSERT_EQ(home.node, expected[i]) << i;
    ASSERT_EQ(home.slot, slots[home.node]++) << i;
    ASSERT_FALSE(homes.narrowed({first + i, first + i + 1}, home.node).empty()) << i;
  }
  for (u32 node = 0; node < nodes; ++node) ASSERT_EQ(distribution.slots(node), slots[node]);
}

TEST(Distributions, FollowAnyMovesAndPackEachNodesSlots) {
  std::mt19937 random{3};
  const auto below = [&](u32 end) { return static_cast<u32>(random() % end); };
  for (int round = 0; round < 200; ++round) {
    const u32 nodes = 2 + below(6);
    const u32 size = 1 + below(3000);
    std::vector<u32> expected(size);
    Distribution distribution = Distribution::on(0, size, nodes);
    for (int move = 0; move < 4; ++move) {
      const u32 first = below(size) & ~0U << below(8);
      const u32 count = 1 + below(size - first);
      const PlacementRule rule{static_cast<PlacementRule::Kind>(below(3)), below(nodes)};
      const Distribution part = Distribution::of(rule, count, all_of(nodes));
      for (u32 i = 0; i < count; ++i) expected[first + i] = part.node_of(i);
      distribution = distribution.with(first, part);
      expect_nodes(distribution, expected, nodes);
    }
    OpenNodes rest = all_of(nodes);
    const u32 drained = below(nodes);
    std::erase(rest.open, drained);
    distribution = distribution.without(drained, rest);
    ASSERT_EQ(distribution.slots(drained), 0U);
    for (u32 i = 0; i < size; ++i)
      expected[i] = expected[i] == drained ? distribution.node_of(i) : expected[i];
    expect_nodes(distribution, expected, nodes);
  }
}

TEST(Distributions, BlocksAreEvenAndTheirTableIsShortForAnySize) {
  for (const u32 size : {1000U, 1U << 20, 3'999'999'999U}) {
    const Distribution blocks = Distribution::of({}, size, all_of(7));
    EXPECT_LE(blocks.chunks().size(), 7U * 32);
    for (u32 node = 0; node < 7; ++node)
      EXPECT_NEAR(blocks.slots(node), size / 7.0, size / 7.0 / 16);
  }
}

TEST(Distributions, ATableThatWouldBeTooLongIsRefused) {
  const Distribution whole = Distribution::on(0, (1U << 28) + 1, 2);
  EXPECT_THROW(whole.with(1, Distribution::on(1, 1, 2)), InvalidArgument);
  EXPECT_EQ(whole.with(1 << 20, Distribution::on(1, 1 << 20, 2)).slots(1), 1U << 20);
}

}  // namespace
}  // namespace ringlet::detail

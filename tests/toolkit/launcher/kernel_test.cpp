#include <cuda_runtime_api.h>

#include <numeric>

#include "foreign/kernels.hpp"
#include "support/kernels.hpp"

namespace test {
namespace {

using testing::Each;
using testing::ElementsAre;

class Launcher : public GpuTest {};

TEST(TestKernels, Compile) {
  EXPECT_THAT(compiler().compile({kernel_source}).mangled_names(), testing::SizeIs(9));
}

TEST_F(Launcher, PassesTypedArgumentsAndRefusesOthers) {
  struct Mixed {
    char c;
    double d;
    short s[3];
  };
  const gpu::Stream stream;
  const gpu::DeviceArray<double> out{1};
  const gpu::Kernel mixed = kernel("mixed");
  const Mixed m{2, 0.25, {0, 0, 30}};
  mixed.launch(stream, {}, out.data(), char{1}, m, 400.5F, 5'000'000'000L).wait();
  EXPECT_THAT(out.read(), ElementsAre(5'000'000'433.75));
  EXPECT_THAT(mixed.parameter_sizes(), ElementsAre(8, 1, 24, 4, 8));

  EXPECT_THAT([&] { mixed.enqueue(stream, {}, out.data()); },
              refused("mixed takes 5 arguments, but was given 1"));
  EXPECT_THAT([&] { mixed.launch(stream, {}, out.data(), 'a', m, 1.0, 1L); },
              refused("argument 4 of mixed has 8 bytes, but its parameter has 4"));
  EXPECT_THAT([&] { mixed.bind({}, out.data(), 'a', m, 1, 1L); },
              refused("its parameter is a floating-point"));
  EXPECT_THAT(
      [&] {
        mixed.enqueue(stream, {{1}, {2048}}, out.data(), 'a', m, 1.F, 1L);
      },
      refused("max_block.x"));
  stream.synchronize();
  EXPECT_THAT(out.read(), ElementsAre(5'000'000'433.75));
}

TEST_F(Launcher, ShapesVisitEveryElementOnce) {
  const gpu::Kernel visit = kernel("visit");
  const gpu::Stream stream;
  for (const gpu::Extent size : {gpu::Extent{0},
                                 {1},
                                 {1'000'003},
                                 {1001, 777},
                                 {3, 200'001},
                                 {37, 41, 67},
                                 {1, 1, 70'000}}) {
    for (const auto block : {std::optional<gpu::Dim>{}, {{8, 4, 2}}}) {
      const Numbers visits{size.x * size.y * size.z};
      const gpu::Shape shape = visit.shape_for(size, {block});
      EXPECT_EQ(shape.block, block.value_or(shape.block));
      visit.launch(stream, shape, visits.data(), size.x, size.y, size.z).wait();
      EXPECT_THAT(visits.read(), Each(1U));
    }
  }
  EXPECT_EQ(kernel("reverse").shape_for({1'000'000}).block.x, 128U);
  EXPECT_THAT([] { kernel("reverse").shape_for({1000}, {gpu::Dim{256}}); },
              refused("kernel's max_block_threads, 128"));
}

TEST_F(Launcher, GivesABlockAllOfTheSharedMemory) {
  const std::size_t bytes = gpu::Device{}.limits().max_shared_bytes;
  std::vector<unsigned> values(bytes / sizeof(unsigned));
  std::iota(values.begin(), values.end(), 0);
  const Numbers array{values};
  const gpu::Kernel reverse = kernel("reverse");
  reverse
      .launch({}, reverse.shape_for({128}, {.shared_bytes = bytes}), array.data(),
              static_cast<unsigned>(values.size()))
      .wait();
  EXPECT_EQ(array.read(), std::vector(values.rbegin(), values.rend()));
  EXPECT_GT(bytes, 48U << 10);
  EXPECT_THAT([&] { reverse.validate({{}, {}, bytes + 1}); }, refused("max_shared_bytes"));
}

TEST_F(Launcher, RefusesACooperativeGridWithTheLargestThatRuns) {
  const gpu::Kernel census = kernel("census");
  const gpu::Stream stream;
  const Numbers count{1};
  const unsigned most = census.max_cooperative_blocks({256});
  const Numbers seen{most};
  gpu::Shape shape{{most + 1}, {256}, 0, true};
  const auto too_large =
      testing::Throws<gpu::GridTooLarge>(testing::Property(&gpu::GridTooLarge::largest, most));
  EXPECT_THAT([&] { census.validate(shape); }, too_large);
  EXPECT_THAT([&] { census.launch(stream, shape, count.data(), seen.data()); }, too_large);
  shape.grid.x = most;
  census.launch(stream, shape, count.data(), seen.data()).wait();
  EXPECT_THAT(seen.read(), Each(most));
}

TEST_F(Launcher, ACompletionCanBePolledAwaitedOrWaitedForByAStream) {
  const gpu::Stream first;
  const gpu::Stream second;
  const Numbers value{1};
  const gpu::Launch triple = affine(value, value, 3, 0);
  const gpu::Completion stored = late_store(value, 7, 300).launch(first);
  stored.precede(second);
  const gpu::Completion tripled = triple.launch(second);
  EXPECT_FALSE(tripled.wait_for(1ms));
  EXPECT_FALSE(stored.done());
  EXPECT_TRUE(tripled.wait_for(patience));
  EXPECT_TRUE(stored.done());
  EXPECT_THAT(value.read(), ElementsAre(21));
  EXPECT_THAT([&] { stored.started_at(); }, refused("CompileOptions::timestamps"));
}

TEST_F(Launcher, ReportsOnTheHostsClockWhenAKernelStarted) {
  const gpu::Module timed = module_of(kernel_source, {.timestamps = true});
  const gpu::Kernel store = timed.kernel("late_store");
  const gpu::Stream stream;
  const Numbers value{1};
  EXPECT_THAT(store.parameter_sizes(), ElementsAre(8, 4, 4));
  // Neither of these may leave its stamp in a later launch's place.
  store.enqueue(stream, {}, value.data(), 1U, 0U);
  store.launch(stream, {}, value.data(), 2U, 5U);

  const ringlet::Time before = std::chrono::steady_clock::now();
  const gpu::Completion slow = store.launch(stream, {}, value.data(), 3U, 50U);
  const gpu::Completion next = timed.kernel("count_call").launch(stream, {{4, 3, 2}, {8, 2, 2}});
  next.wait();
  const ringlet::Time after = std::chrono::steady_clock::now();
  EXPECT_GT(slow.started_at(), before);
  EXPECT_GE(next.started_at() - slow.started_at(), 49ms);
  EXPECT_LT(next.started_at(), after + 50us);
  EXPECT_THAT(value.read(), ElementsAre(3));
}

TEST_F(Launcher, TakesTheCallersStreamsMemoryAndKernelsOnAnyThread) {
  cudaStream_t stream = nullptr;
  unsigned* value = nullptr;
  ASSERT_EQ(cudaStreamCreate(&stream), cudaSuccess);
  ASSERT_EQ(cudaMallocHost(reinterpret_cast<void**>(&value), sizeof *value), cudaSuccess);
  *value = 0;
  const gpu::Kernel theirs{foreign::increment_kernel()};
  const gpu::Kernel ours = kernel("affine");
  on_threads(4, [&](unsigned) {
    for (int i = 0; i < 250; ++i) {
      theirs.launch(stream, {}, value);
      ours.enqueue(stream, {}, value, value, 1U, 1U, 2U);
    }
  });
  EXPECT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
  EXPECT_EQ(*value, 3000U);
  EXPECT_THAT(theirs.name(), HasSubstr("increment(unsigned int*)"));
  EXPECT_THAT([&] { theirs.enqueue(stream, {}, 1); }, refused("has 4 bytes"));
  cudaFreeHost(value);
  cudaStreamDestroy(stream);
}

TEST_F(Launcher, KernelsOfAModuleShareItsVariablesAndOutliveIt) {
  const auto pair = [] {
    const gpu::Module loaded = module_of(kernel_source);
    return std::pair{loaded.kernel("count_call"), loaded.kernel("read_calls")};
  }();
  const gpu::Stream stream;
  const Numbers calls{1};
  for (int i = 0; i < 3; ++i) pair.first.enqueue(stream, {});
  pair.second.launch(stream, {}, calls.data()).wait();
  EXPECT_THAT(calls.read(), ElementsAre(3));
}

TEST_F(Launcher, NamesWhatCannotBeLoaded) {
  const std::string other = gpu::Device{}.architecture().starts_with("sm_7") ? "sm_90" : "sm_75";
  EXPECT_THAT([&] { module_of("__global__ void k() {}", {other}).kernel("k"); },
              refused("a binary for " + other));
  EXPECT_THAT([] { kernel("absent"); }, refused("no kernel 'absent'"));
  EXPECT_THAT([] { gpu::Device{999}; }, refused<ringlet::BackendUnavailable>("no GPU 999"));
  EXPECT_THROW(Numbers{std::size_t{1} << 50}, ringlet::OutOfMemory);
  EXPECT_THAT([] { Numbers{2}.write(std::vector{1U}); }, refused("4 bytes were given"));
}

}  // namespace
}  // namespace test

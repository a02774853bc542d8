#include <cuda_runtime_api.h>

#include <atomic>
#include <ringlet/gpu/graph.hpp>

#include "support/kernels.hpp"

namespace test {
namespace {

using gpu::Graph;
using gpu::GraphInstance;
using gpu::Update;
using testing::ElementsAre;

static_assert(!ringlet::detail::Lasting<std::vector<int>> && !ringlet::detail::Lasting<Numbers>);

class Graphs : public GpuTest {};

unsigned run_and_read(GraphInstance& instance, const Numbers& result) {
  instance.launch(gpu::Stream{}).wait();
  return result.read().at(0);
}

TEST_F(Graphs, DeriveTheirOrderFromReadsAndWrites) {
  const Numbers a{1};
  const Numbers b{1};
  const Numbers c{1};
  const Numbers sum{1};
  std::vector<unsigned> on_host(1);
  Graph graph{"diamond"};
  graph.add(late_store(a, 5, 20), {.name = "slow", .writes = {a}});
  graph.fill(b, 100);
  graph.copy(c, a);
  const gpu::Step joined = graph.add(kernel("add").bind({}, sum.data(), b.data(), c.data()),
                                     {.reads = {b, c}, .writes = {sum}});
  graph.fill(a, 0);
  graph.copy(on_host, sum);

  EXPECT_GE(graph.instantiate().run(gpu::Stream{}), 20ms);
  EXPECT_THAT(on_host, ElementsAre(105));
  EXPECT_THAT(a.read(), ElementsAre(0));
  EXPECT_THAT(graph.steps().at(joined.index).after, ElementsAre(gpu::Step{1}, gpu::Step{2}));
  EXPECT_THAT(graph.to_dot(), testing::AllOf(HasSubstr("0 [label=\"slow\""), HasSubstr("2 -> 4;")));
}

TEST_F(Graphs, FollowGivenDependenciesAndRunCalls) {
  const Numbers a{1};
  const Numbers b{1};
  const auto calls = std::make_shared<std::atomic<int>>();
  std::optional<GraphInstance> instance;
  {
    Graph graph{"given"};
    const gpu::Step first = graph.add(late_store(a, 1, 10), {.after = {gpu::graph_start}});
    const gpu::Step second = graph.add(late_store(b, 2, 20), {.after = {gpu::graph_start}});
    graph.add(kernel("add").bind({}, a.data(), a.data(), b.data()), {.after = {first, second}});
    graph.call([calls, owned = Numbers{1}] {
      ++*calls;
      throw std::runtime_error{"this is expected, and only logged"};
    });
    instance = graph.instantiate();
  }
  EXPECT_EQ(run_and_read(*instance, a), 3U);
  EXPECT_EQ(run_and_read(*instance, a), 3U);
  EXPECT_EQ(*calls, 2);
  instance.reset();
  EXPECT_TRUE(eventually([&] { return calls.use_count() == 1; }));
}

TEST_F(Graphs, FillWithAnyValueThatAMemsetCan) {
  const gpu::DeviceArray<std::uint8_t> bytes{5};
  const gpu::DeviceArray<double> doubles{std::vector{1.0, 2.0}};
  const gpu::DeviceArray<float> floats{3};
  std::vector on_host{1.F};
  Graph graph{"fills"};
  graph.fill(bytes.span().subspan(1, 3), 9);
  graph.fill(doubles, 0.0);
  graph.fill(floats, 1.5F);
  graph.fill(floats.span().first(0), 2.F);
  EXPECT_THAT([&] { graph.fill(doubles, 1.1); }, refused("must repeat"));
  EXPECT_THAT([&] { graph.copy(floats.span().first(2), floats.span().last(2)); },
              refused("overlap"));
  EXPECT_THAT([&] { graph.copy(floats, on_host); }, refused("4 bytes has 12"));
  EXPECT_THAT([&] { graph.fill(on_host, 0.F); }, refused("neither pinned"));
  graph.instantiate().run({});
  EXPECT_EQ(graph.steps().size(), 4U);
  EXPECT_THAT(bytes.read(), ElementsAre(0, 9, 9, 9, 0));
  EXPECT_THAT(doubles.read(), ElementsAre(0, 0));
  EXPECT_THAT(floats.read(), testing::Each(1.5F));
}

TEST_F(Graphs, AChainKeepsItsOrder) {
  const Numbers value{1};
  std::vector<gpu::Launch> launches;
  unsigned expected = 0;
  for (unsigned i = 1; i <= 300; ++i) {
    launches.push_back(affine(value, value, 3, i));
    expected = expected * 3 + i;
  }
  GraphInstance instance = Graph::chain("chain", launches).instantiate();
  EXPECT_EQ(run_and_read(instance, value), expected);
}

TEST_F(Graphs, CaptureInEachModeAndRecoverFromAThrow) {
  const gpu::Stream stream;
  const gpu::Stream side;
  for (const auto mode :
       {gpu::CaptureMode::global, gpu::CaptureMode::this_thread, gpu::CaptureMode::relaxed}) {
    const Numbers value{1};
    const gpu::Launch step = affine(value, value, 2, 1);
    const gpu::CaptureOptions options{mode, stream};
    const auto forks_and_throws = [&](gpu::StreamRef into) {
      step.launch(into).precede(side);
      step.enqueue(side);
      throw std::domain_error{"the callback's own"};
    };
    EXPECT_THROW(Graph::capture("lost", forks_and_throws, options), std::domain_error);

    const Graph graph = Graph::capture(
        "kept",
        [&](gpu::StreamRef into) {
          EXPECT_EQ(cudaMemsetAsync(value.data(), 0, sizeof(unsigned), into.handle()), cudaSuccess);
          step.launch(into).precede(side);
          step.launch(side).precede(into);
        },
        options);
    EXPECT_THAT(value.read(), ElementsAre(0));
    EXPECT_THAT(graph.to_dot(),
                testing::AllOf(HasSubstr("affine(unsigned int*"), HasSubstr("1 -> 2;")));
    GraphInstance instance = graph.instantiate();
    EXPECT_EQ(run_and_read(instance, value), 3U);
    step.launch(side).wait();
    EXPECT_THAT(value.read(), ElementsAre(7));
  }
  EXPECT_THAT([] { Graph::capture("", {}, {.stream = gpu::StreamRef{}}); },
              refused("default stream"));
}

TEST_F(Graphs, TheCaptureModeSaysWhoMayAllocate) {
  const auto spoils = [](gpu::CaptureMode mode, bool from_another_thread) {
    void* memory = nullptr;
    const auto allocate = [&](unsigned) {
      cudaMalloc(&memory, 8);
      cudaGetLastError();
    };
    bool spoiled = false;
    try {
      Graph::capture(
          "", [&](gpu::StreamRef) { from_another_thread ? on_threads(1, allocate) : allocate(0); },
          {mode});
    } catch (const ringlet::InvalidArgument&) {
      spoiled = true;
    }
    cudaFree(memory);
    return spoiled;
  };
  ASSERT_EQ(cudaFree(nullptr), cudaSuccess);
  EXPECT_TRUE(spoils(gpu::CaptureMode::global, true));
  EXPECT_FALSE(spoils(gpu::CaptureMode::this_thread, true));
  EXPECT_TRUE(spoils(gpu::CaptureMode::this_thread, false));
  EXPECT_FALSE(spoils(gpu::CaptureMode::relaxed, false));
}

TEST_F(Graphs, ACaptureKeepsItsKernelsAndMayAllocateInItsStream) {
  const Numbers value{1};
  std::optional<gpu::Kernel> step = module_of(kernel_source, {.timestamps = true}).kernel("affine");
  Graph graph = Graph::capture("allocating", [&](gpu::StreamRef stream) {
    unsigned* scratch = nullptr;
    EXPECT_EQ(cudaMallocAsync(reinterpret_cast<void**>(&scratch), 4, stream.handle()), cudaSuccess);
    step->launch(stream, {}, scratch, value.data(), 1U, 1U, 5U);
    step->enqueue(stream, {}, value.data(), scratch, 1U, 2U, 0U);
    EXPECT_EQ(cudaFreeAsync(scratch, stream.handle()), cudaSuccess);
  });
  step.reset();
  GraphInstance instance = graph.instantiate();
  EXPECT_EQ(run_and_read(instance, value), 10U);
  EXPECT_THAT([&] { graph.instantiate(); }, refused("only one instance"));
  EXPECT_THAT([&] { instance.update({1}, affine(value, value, 1, 1)); },
              refused("capture it again"));
  EXPECT_EQ(graph.release_unused(0s), 1U);
  EXPECT_EQ(run_and_read(instance, value), 30U);
  EXPECT_THAT([&] { graph.fill(value, 0); }, refused("was captured"));
}

TEST_F(Graphs, InstancesAreUpdatedApartInPlaceOrElseAnew) {
  const Numbers small = numbers({1});
  const Numbers large{5000};
  Graph graph{"updated"};
  const gpu::Step step = graph.add(affine(small, small, 1, 1));
  GraphInstance first = graph.instantiate();
  GraphInstance second = graph.instantiate();

  EXPECT_EQ(first.update(step, affine(large, large, 1, 9)), Update::in_place);
  first.run({});
  EXPECT_THAT(large.read(), testing::Each(9U));
  EXPECT_EQ(run_and_read(second, small), 2U);

  const Numbers count{1};
  EXPECT_EQ(
      first.update(step, kernel("census").bind({{50}, {32}, 0, true}, count.data(), large.data())),
      Update::reinstantiated);
  EXPECT_EQ(run_and_read(first, large), 50U);
  EXPECT_EQ(first.update(step, affine(large, large, 0, 4)), Update::reinstantiated);
  EXPECT_EQ(run_and_read(first, large), 4U);

  EXPECT_EQ(second.update(Graph::chain("alike", {affine(small, small, 10, 0)})), Update::in_place);
  EXPECT_EQ(run_and_read(second, small), 20U);
  EXPECT_EQ(second.update(step, affine(small, small, 2, 0)), Update::in_place);
  EXPECT_EQ(run_and_read(second, small), 40U);
  const gpu::Step fill = graph.fill(large, 6);
  EXPECT_EQ(second.update(graph), Update::reinstantiated);
  EXPECT_EQ(run_and_read(second, small), 41U);
  EXPECT_THAT(large.read(), testing::Each(6U));
  EXPECT_THAT([&] { second.update(fill, affine(small, small, 1, 1)); }, refused("no kernel"));
  EXPECT_THAT([&] { first.update(fill, affine(small, small, 1, 1)); }, refused("no kernel"));

  const gpu::GraphStatistics counts = graph.statistics();
  EXPECT_EQ(counts.launches, 7U);
  EXPECT_EQ(counts.timed_runs, 1U);
  EXPECT_GT(counts.gpu_time, 0s);
  EXPECT_EQ(counts.updates_in_place, 3U);
  EXPECT_EQ(counts.instantiations, 5U);
  EXPECT_EQ(first.statistics().launches, 3U);
}

TEST_F(Graphs, AnUpdatedCallOutlivesItsGraph) {
  const auto last = std::make_shared<std::atomic<int>>();
  const auto storing = [&](int value) {
    Graph graph{"call"};
    graph.call([last, boxed = std::vector{value}] { *last = boxed[0]; });
    return graph;
  };
  GraphInstance instance = storing(1).instantiate();
  instance.update(storing(2));
  instance.run({});
  EXPECT_EQ(*last, 2);
}

TEST_F(Graphs, AreFoundByNameAndTheirUnusedInstancesReleased) {
  const Numbers value{1};
  gpu::GraphLibrary library;
  library.add(Graph::chain("count", {affine(value, value, 1, 1)}));
  library.add(Graph{"empty"});
  EXPECT_THAT([&] { library.add(Graph{"count"}); }, refused("'count'"));
  EXPECT_THAT(library.names(), ElementsAre("count", "empty"));
  EXPECT_FALSE(library.find("other"));

  const Graph graph = library.find("count").value();
  GraphInstance idle = graph.instantiate();
  GraphInstance busy = graph.instantiate();
  idle.update({0}, affine(value, value, 1, 100));
  EXPECT_EQ(library.release_unused(1h), 0U);
  const gpu::Stream stream;
  std::this_thread::sleep_for(400ms);
  busy.enqueue(stream);
  EXPECT_EQ(library.release_unused(300ms), 1U);
  EXPECT_EQ(graph.statistics().resident_instances, 1U);
  EXPECT_EQ(library.release_unused(0s), 1U);
  stream.synchronize();

  EXPECT_TRUE(library.remove("count"));
  EXPECT_FALSE(library.remove("count"));
  EXPECT_EQ(run_and_read(idle, value), 101U);
}

}  // namespace
}  // namespace test

#include <cuda_runtime_api.h>

#include <ringlet/gpu.hpp>
#include <thread>

#include "actors/stages.hpp"
#include "foreign/kernels.hpp"
#include "support/kernels.hpp"

namespace test {
namespace {

using ringlet::System;
using testing::ElementsAre;

/// The actors run on either backend, and the streams on a GPU.
class Pipelines : public BackendTest {
 protected:
  void SetUp() override {
    skip_for(why_no_device());
    if (IsSkipped() || HasFailure()) return;
    ASSERT_EQ(on_gpu() ? cudaMalloc(reinterpret_cast<void**>(&cells_), 2 * sizeof *cells_)
                       : cudaMallocHost(reinterpret_cast<void**>(&cells_), 2 * sizeof *cells_),
              cudaSuccess);
    ASSERT_EQ(cudaMemset(cells_, 0, 2 * sizeof *cells_), cudaSuccess);
    ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  }
  void TearDown() override {
    if (cells_ != nullptr) on_gpu() ? cudaFree(cells_) : cudaFreeHost(cells_);
  }

  /// cell = cell * times + plus.
  gpu::Launch step(unsigned times, unsigned plus, std::size_t cell = 0) const {
    return kernel("affine").bind({}, cells_ + cell, cells_ + cell, 1U, times, plus);
  }

  unsigned* cells_ = nullptr;
};
INSTANTIATE_TEST_SUITE_P(, Pipelines,
                         testing::Values(cpu, cuda, cuda_tiny, Rig{cuda.backend, false, "00"}),
                         [](const auto& each) { return each.param.name(); });

TEST_P(Pipelines, AHandlerLaunchesAGraphTenThousandTimesInARow) {
  System system{options()};
  const gpu::Graph graph = gpu::Graph::chain("triple", {step(3, 0)});
  const unsigned times = GetParam().tiny ? 500 : 10'000;
  const Repeat repeat{gpu::serve(system, graph.instantiate()), system.adopt(cells_, 1), times};
  EXPECT_EQ(system.ask(system.spawn<Repeater>(1)[0], repeat).get(), times);
  EXPECT_EQ(graph.statistics().launches, times);
  expect_all_handled(system);
}

TEST_P(Pipelines, AMessageCanUpdateItsGraphAndAFailureReachesTheAsker) {
  System system{options()};
  const gpu::GraphInstance instance = gpu::Graph::chain("set", {step(0, 0)}).instantiate();
  const Cells cell = system.adopt(cells_, 1);
  const auto set = gpu::serve<Count>(system, instance, [&](gpu::GraphInstance& graph, Count count) {
    graph.update({0}, step(0, count.number));
  });
  system.ask(set, Count{42}).get();
  EXPECT_THAT(system.read(cell), ElementsAre(42));

  const auto broken = gpu::serve<ringlet::StartGraph>(
      system, instance,
      [&](gpu::GraphInstance& graph, ringlet::StartGraph) { graph.update({9}, step(0, 0)); });
  EXPECT_THAT(
      [&] {
        system.ask(system.spawn<Repeater>(1)[0], Repeat{broken, cell, 1}).get();
      },
      refused<ringlet::ActorFailed>("step 9"));
}

TEST_P(Pipelines, AStreamTellsAParkedActorOnlyWhenItGetsThere) {
  System system{options()};
  const auto holder = system.spawn<Holder>(1);
  const Cells cell = system.adopt(cells_, 1);
  const gpu::Stream stream;
  kernel("late_store").enqueue(stream, {}, cells_, 7U, 100U);
  gpu::tell(system, stream, holder[0], Take{cell});
  stream.synchronize();
  expect_all_handled(system);
  EXPECT_EQ(system.states(holder)[0].hash, 7U);
  EXPECT_THAT([&] { gpu::tell(system, stream, ringlet::Ref<Holder>{}, Spin{}); }, refused("null"));
}

TEST_P(Pipelines, AStreamsMessagesKeepTheirOrderThroughAFullLane) {
  ringlet::Options small = options();
  small.lane_bytes = 1024;
  System system{small};
  const auto holder = system.spawn<Holder>(1);
  const gpu::Stream stream;
  std::uint64_t hash = 0;
  system.pause();
  for (unsigned i = 0; i < 600; ++i) {
    gpu::tell(system, stream, holder[0], Count{i});
    hash = hash * 31 + i;
    if (i != 300) continue;
    stream.synchronize();
    system.resume();
  }
  stream.synchronize();
  expect_all_handled(system);
  EXPECT_EQ(system.states(holder)[0].hash, hash);
}

TEST_P(Pipelines, BuiltAndCapturedGraphsTellOnEachLaunchAndOutliveTheSystem) {
  const gpu::Stream stream;
  std::vector<gpu::GraphInstance> instances;
  {
    System system{options()};
    ringlet::Inbox<Count> inbox{system};
    gpu::Graph built{"built"};
    built.add(step(1, 1));
    gpu::tell(system, built, inbox.recipient(), Count{1});
    const gpu::Launch increment = step(1, 1);
    const gpu::Graph captured = gpu::Graph::capture("captured", [&](gpu::StreamRef into) {
      increment.enqueue(into);
      gpu::tell(system, into, inbox.recipient(), Count{2});
      EXPECT_THAT([&] { (void)gpu::ask(system, into, inbox.recipient(), Count{}); },
                  refused("cannot be captured"));
    });
    instances = {built.instantiate(), captured.instantiate()};
    for (unsigned i = 0; i < 100; ++i) instances[i % 2].enqueue(stream);
    for (unsigned i = 0; i < 100; ++i) ASSERT_EQ(inbox.receive(patience).value().number, 1 + i % 2);
    EXPECT_THAT(system.read(system.adopt(cells_, 1)), ElementsAre(100));
  }
  EXPECT_NO_THROW(instances[0].run(stream));
}

TEST_P(Pipelines, KernelsAndAnActorTakeTurnsOnTwoBuffers) {
  System system{options()};
  const auto holder = system.spawn<Holder>(1);
  const Cells cells = system.adopt(cells_, 2);
  const gpu::Stream stream;
  const gpu::Launch fills[] = {step(3, 1, 0), step(3, 1, 1)};
  std::vector<ringlet::Future<unsigned>> taken;
  // More frames than there may be waits at once.
  const std::size_t frames = GetParam().tiny ? 300 : 5000;
  for (std::size_t frame = 0; frame < frames; ++frame) {
    if (frame >= 2) gpu::wait(system, stream, taken[frame - 2]);
    fills[frame % 2].enqueue(stream);
    taken.push_back(gpu::ask(system, stream, holder[0], Take{cells.slice(frame % 2, 1)}));
  }
  unsigned expected[2] = {};
  for (std::size_t frame = 0; frame < frames; ++frame) {
    unsigned& cell = expected[frame % 2];
    cell = cell * 3 + 1;
    ASSERT_EQ(taken[frame].get(), cell++) << frame;
  }
  expect_all_handled(system);
}

TEST_P(Pipelines, AStreamWaitsForAPromiseWhileTheSystemParksAndAfterItsFutureIsGone) {
  System system{options()};
  const auto holder = system.spawn<Holder>(1)[0];
  const Cells cell = system.adopt(cells_, 1);
  const gpu::Stream stream;
  const gpu::Launch doubling = step(2, 0);
  {
    auto released = system.ask(holder, Keep{cell});
    expect_all_handled(system);
    EXPECT_TRUE(eventually(process_sleeps));
    gpu::wait(system, stream, released);
  }
  doubling.enqueue(stream);
  EXPECT_TRUE(eventually(process_sleeps));
  EXPECT_FALSE(stream.done());
  system.tell(holder, LetGo{21});
  stream.synchronize();
  EXPECT_THAT(system.read(cell), ElementsAre(42));
  expect_all_handled(system);
}

TEST_P(Pipelines, OneWaitPastTheLimitTimesOut) {
  if (on_gpu()) GTEST_SKIP() << "the limit is the host's, and the same for both backends";
  ringlet::Options impatient = options();
  impatient.tell_timeout = 50ms;
  System system{impatient};
  const auto holder = system.spawn<Holder>(1)[0];
  auto released = system.ask(holder, Keep{system.adopt(cells_, 1)}, 10s);
  const std::vector<gpu::Stream> streams(32);
  for (std::size_t i = 0; i < 2048; ++i) gpu::wait(system, streams[i % streams.size()], released);
  EXPECT_THAT([&] { gpu::wait(system, streams[0], released); },
              refused<ringlet::Timeout>("2048 waits"));
  system.tell(holder, LetGo{1});
  for (const gpu::Stream& stream : streams) stream.synchronize();
}

TEST_P(Pipelines, AStreamWaitsForAllOfABulkAsk) {
  System system{options()};
  const auto holders = system.spawn<Holder>(2);
  const Cells cells = system.adopt(cells_, 2);
  const gpu::Stream stream;
  auto released =
      system.ask_many(holders, std::array{Keep{cells.slice(0, 1)}, Keep{cells.slice(1, 1)}});
  gpu::wait(system, stream, released);
  system.ask(holders[0], LetGo{1}).get();
  std::this_thread::sleep_for(20ms);
  EXPECT_FALSE(stream.done());
  system.tell(holders[1], LetGo{2});
  stream.synchronize();
  EXPECT_NO_THROW(released.get());
}

// Each of these keeps every later launch from starting until the stream has moved on.
TEST_P(Pipelines, AWaitingStreamIsReleasedAlthoughCudaHoldsBackTheLeases) {
  if (!GetParam().nodes.empty()) GTEST_SKIP() << "only a lone node has fallback launches";
  System system{options()};
  const auto holder = system.spawn<Holder>(1)[0];
  const Cells cell = system.adopt(cells_, 1);
  const gpu::Launch doubling = step(2, 0);
  const std::vector<gpu::Stream> streams = [] {
    std::vector<gpu::Stream> made(40);
    return made;
  }();
  void* spare = nullptr;
  ASSERT_EQ(cudaMalloc(&spare, 1 << 22), cudaSuccess);
  foreign::increment_kernel();

  const std::function<void(ringlet::Future<void>&)> obstacles[] = {
      [&](auto&) { foreign::double_with_unloaded_kernel(streams[0].handle(), cells_); },
      [&](auto&) {
        doubling.enqueue(streams[0]);
        EXPECT_EQ(cudaFree(spare), cudaSuccess);
      },
      [&](auto& released) {
        doubling.enqueue(streams[0]);
        for (const gpu::Stream& other : streams) gpu::wait(system, other, released);
      }};
  unsigned value = 0;
  for (const auto& obstacle : obstacles) {
    auto released = system.ask(holder, Keep{cell}, 10s);
    expect_all_handled(system);
    gpu::wait(system, streams[0], released);
    // A thread that has not sent before.
    const std::jthread releaser{[&, next = value += 10] {
      std::this_thread::sleep_for(100ms);
      system.tell(holder, LetGo{next});
    }};
    obstacle(released);
    for (const gpu::Stream& stream : streams) stream.synchronize();
    EXPECT_NO_THROW(released.get()) << value;
    EXPECT_THAT(system.read(cell), ElementsAre(2 * value));
  }
  expect_all_handled(system);
}

TEST_P(Pipelines, AReleasedStreamIsNotHeldUpByAnotherThatRunsTheActors) {
  if (!GetParam().nodes.empty()) GTEST_SKIP() << "only a lone node has fallback launches";
  System system{options()};
  const auto holders = system.spawn<Holder>(2);
  const Cells cells = system.adopt(cells_, 2);
  const gpu::Stream first;
  const gpu::Stream second;
  // The first launch from a module would block this thread until the streams are released.
  foreign::double_with_unloaded_kernel(first.handle(), cells_);
  first.synchronize();
  auto last = system.ask(holders[0], Keep{cells.slice(0, 1)}, 10s);
  auto earlier = system.ask(holders[1], Keep{cells.slice(1, 1)}, 10s);
  expect_all_handled(system);
  gpu::wait(system, second, earlier);
  gpu::tell(system, second, holders[0], LetGo{4});
  gpu::wait(system, first, last);
  foreign::double_with_unloaded_kernel(first.handle(), cells_);
  std::this_thread::sleep_for(100ms);
  system.tell(holders[1], LetGo{1});
  first.synchronize();
  EXPECT_NO_THROW(last.get());
  EXPECT_THAT(system.read(cells), ElementsAre(8, 1));
}

TEST_P(Pipelines, AStreamGoesOnAfterATimeoutADeadLetterOrAShutdown) {
  System system{options()};
  const auto holder = system.spawn<Holder>(1)[0];
  const auto stopped = system.spawn<Holder>(1);
  const Cells cell = system.adopt(cells_, 1);
  const gpu::Stream stream;
  system.stop(stopped);

  auto late = system.ask(holder, Keep{cell}, 50ms);
  gpu::wait(system, stream, late);
  stream.synchronize();
  system.ask(holder, LetGo{}).get();
  system.wait_idle();
  EXPECT_THROW(late.get(), ringlet::Timeout);

  auto lost = gpu::ask(system, stream, stopped[0], Take{cell});
  gpu::wait(system, stream, lost);
  stream.synchronize();
  EXPECT_THROW(lost.get(), ringlet::Undeliverable);

  auto kept = system.ask(holder, Keep{cell});
  System other{{.backend = ringlet::Backend::cpu, .cpu_threads = 1}};
  EXPECT_THAT([&] { gpu::wait(other, stream, kept); }, refused("another System"));
  gpu::wait(system, stream, kept);
  auto behind = gpu::ask(system, stream, holder, Take{cell});
  system.shutdown();
  stream.synchronize();
  EXPECT_THROW(kept.get(), ringlet::Closed);
  EXPECT_THROW(behind.get(), ringlet::Error);
  EXPECT_THROW(gpu::tell(system, stream, holder, Spin{}), ringlet::Closed);
}

TEST_P(Pipelines, TheToolsWorkWhileActorsAreBusy) {
  System system{options()};
  const auto busy = system.spawn<Holder>(10'000);
  system.broadcast(busy, Spin{});

  const gpu::Module loaded = module_of(kernel_source, {.timestamps = true});
  const gpu::Kernel census = loaded.kernel("census");
  const gpu::Stream stream;
  const Numbers count{1};
  const Numbers seen{census.max_cooperative_blocks({256})};
  const auto blocks = static_cast<unsigned>(seen.size());
  const ringlet::Time before = std::chrono::steady_clock::now();
  EXPECT_GT(
      census.launch(stream, {{blocks}, {256}, 0, true}, count.data(), seen.data()).started_at(),
      before);

  const gpu::Fused<unsigned> fused{compiler(), {{"x + 1", "x * 2"}}};
  const auto record = [&](gpu::StreamRef into) {
    fused.bind(seen.span(), seen.span()).enqueue(into);
    std::this_thread::sleep_for(20ms);
    loaded.kernel("reverse").enqueue(into, {{}, {128}, census.device().limits().max_shared_bytes},
                                     seen.data(), blocks);
  };
  gpu::Graph::capture("beside", record, {gpu::CaptureMode::global}).instantiate().run(stream);
  EXPECT_THAT(seen.read(), testing::Each(2 * (blocks + 1)));

  EXPECT_FALSE(system.wait_idle(1ms));
  system.broadcast(busy, Rest{});
  expect_all_handled(system);
}

}  // namespace
}  // namespace test

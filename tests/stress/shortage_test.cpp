// Running out of node or pinned memory, at each allocation in turn.
#include "stress/cast.hpp"
#include "stress/resources.hpp"
#include "support/scratch.hpp"

namespace gossip {
namespace {

using namespace test;
using ringlet::System;

RINGLET_SUITE(Shortages, cpu_tiny, cuda_tiny, {cpu.backend, true, "cc"},
              {cuda.backend, true, "00"});

/// The step may fail once, with an error that names the memory, and must then work.
void retried(const std::function<void()>& step) {
  try {
    return step();
  } catch (const ringlet::OutOfMemory& error) {
    EXPECT_THAT(error.what(), testing::ContainsRegex("memory for .+"));
  } catch (const ringlet::CheckpointError& error) {
    EXPECT_THAT(error.what(), testing::ContainsRegex("memory for .+"));
  }
  step();
}

/// Makes every kind of allocation.
void use_everything(const ringlet::Options& options, const std::filesystem::path& file) {
  const Script script{2, 20};
  std::optional<System> system;
  Cast cast;
  const auto feed = [&](std::uint32_t feeder) {
    std::optional<ringlet::Sender> sender;
    retried([&] { sender = system->sender(); });
    for (std::uint32_t i = 0; i < script.length(); ++i)
      retried([&] { script.send(*sender, cast.peers, feeder, i); });
  };
  ringlet::Buffer<int> buffer;
  ringlet::Topic<Mark> topic;

  retried([&] { system.emplace(options); });
  retried([&] { cast.spawn(*system, script, 8); });
  retried([&] { buffer = system->upload(std::array{1, 2, 3}); });
  retried([&] { system->replicate(std::array{4}); });
  retried([&] { topic = system->topic<Mark>(); });
  retried([&] {
    const std::vector<Mark> marks(10'000);
    EXPECT_EQ(system->ask_many(cast.tab_of[0], marks).get().size(), marks.size());
  });
  feed(0);
  retried([&] { system->move(cast.peers, on_last(*system)); });
  retried([&] { system->move(cast.tab_of, ringlet::Placement::on(0)); });
  retried([&] { system->checkpoint(file); });
  system.reset();

  retried([&] { system.emplace(options); });
  retried([&] { system->restore<Peer, Helper, Tab>(file); });
  feed(1);
  cast.expect_outcome(*system, script);
  EXPECT_EQ(system->read(buffer), (std::vector{1, 2, 3}));
  retried([&] { system->stop(topic); });
}

TEST_P(Shortages, EachAllocationThatFailsIsAClearErrorAndTheCallWorksNextTime) {
  ringlet::Options small = options();
  small.cpu_threads = 1;
  small.lane_bytes = 16384;
  small.max_timers = small.max_monitors = 1024;
  const ScratchFolder folder;
  ResourceSpy spy{on_gpu()};
  use_everything(small, folder.path() / "checkpoint");
  const Resources before = Resources::in_use();
  const std::int64_t allocations = spy.allocations();
  if (allocations == 0) GTEST_SKIP() << "the allocations of a shared library cannot be seen";

  for (std::int64_t failing = 0; failing < allocations && !HasFailure(); ++failing) {
    SCOPED_TRACE("allocation " + std::to_string(failing));
    spy.fail_after(failing);
    EXPECT_NO_THROW(use_everything(small, folder.path() / "checkpoint"));
    EXPECT_EQ(Resources::in_use().mapped_bytes, before.mapped_bytes);
    EXPECT_EQ(Resources::in_use().cuda_objects, before.cuda_objects);
  }
  std::cout << allocations << " allocations were made to fail\n";
}

}  // namespace
}  // namespace gossip

#include <random>
#include <thread>

#include "actors/versions.hpp"
#include "checkpoint/mill.hpp"
#include "support/scratch.hpp"

namespace test {
namespace {

using ringlet::Placement;

// The tiny rigs cap their queues, and so make stopped moves. The others make live ones.
RINGLET_SUITE_ON(Moves, with_several_nodes({{ringlet::Backend::cpu, false, "ccc"}}, true));

TEST_P(Moves, KeepTimersRequestsKeysPoolsMonitorsTopicsAndPhasesUnderLoad) {
  constexpr std::uint32_t stones = 200;
  constexpr std::uint32_t grains = 8000;
  const Mill::Outcome expected = Mill::undisturbed(stones, grains);
  ringlet::Options chosen = options();
  chosen.max_timers = chosen.max_monitors = 1 << 14;
  if (chosen.queue_bytes) chosen.queue_bytes = 16 << 20;
  Mill run{chosen};
  run.start(stones);
  ringlet::System& system = run.system;
  const mill::Stone any = system.states(run.group())[0];
  std::mt19937 random{11};
  const auto placement = [&] {
    const auto dice = static_cast<std::uint32_t>(random() % (system.node_count() + 2));
    return dice == 0   ? Placement::hash()
           : dice == 1 ? Placement::blocks()
                       : Placement::on(dice - 2);
  };

  for (std::uint32_t round = 1; round <= 16; ++round) {
    std::jthread feeder{[&] { run.feed_until(std::uint64_t{grains} * round / 16); }};
    while (run.input.offset() < std::uint64_t{grains} * round / 16 - 300) std::this_thread::yield();
    const auto first = static_cast<std::uint32_t>(random() % stones);
    system.move(run.group().slice(first, 1 + random() % (stones - first)), placement());
    system.move(any.scales, placement());
    // A stone spawns on its own node, so each must keep some of the pool.
    if (round % 4 != 0) continue;
    const auto node = static_cast<ringlet::NodeIndex>(random() % system.node_count());
    system.drain(node);
    system.reopen(node);
    system.move(any.hands, Placement::hash());
  }
  EXPECT_EQ(run.finish(), expected);
  EXPECT_EQ(all_of(run.output).size(), grains);
}

TEST_P(Moves, KeepHalfDoneBatchesBroadcastsAndDedicatedActorsInOrder) {
  constexpr int rounds = 40;
  ringlet::Options chosen = options();
  chosen.gpu_share = 0.01;
  chosen.lease = 50us;
  chosen.lane_bytes = 1 << 20;
  if (chosen.queue_bytes) chosen.queue_bytes = 16 << 20;
  ringlet::System system{chosen};
  const auto many = system.spawn<Plodder>(300, Placement::hash());
  const auto seated = system.spawn<Seated>(2);
  std::uint64_t hash = 0;
  for (int i = 0; i < rounds; ++i) {
    Slow slow{};
    slow.parts[499] = static_cast<std::uint32_t>(i);
    i % 10 == 0 ? system.broadcast(many, slow) : system.broadcast(many, Deposit{i});
    system.broadcast(seated, Deposit{i});
    hash = hash * 31 + static_cast<unsigned>(i);
    const auto node = static_cast<ringlet::NodeIndex>(i) % system.node_count();
    if (i % 4 == 1) system.move(many.slice(static_cast<std::size_t>(i), 200), Placement::on(node));
    if (i % 4 == 3) system.move(seated.slice(i % 8 == 3 ? 0 : 1, 1), Placement::on(node));
  }
  expect_all_handled(system);
  EXPECT_THAT(system.states(many), testing::Each(testing::Field(&Plodder::hash, hash)));
  EXPECT_THAT(system.states(seated), testing::Each(testing::Field(&Seated::hash, hash)));
}

TEST_P(Moves, LeaveEachNodeSomeOfAPoolsRoom) {
  ringlet::System system{options()};
  const auto pool = system.pool<Purse<1>>(1000, Placement::on(0));
  for (int round = 0; round < 2; ++round) {
    for (int i = 0; i < 100; ++i) ASSERT_TRUE(system.spawn(pool).get()) << round << ' ' << i;
    system.move(pool, Placement::blocks());
  }
  // A spawn is answered while the actor's birth is still queued.
  expect_all_handled(system);
  EXPECT_EQ(system.states(pool).size(), 200U);
}

TEST_P(Moves, OutlastARestoreOnAsManyNodesWhereBroadcastsTakeNoMoreRoom) {
  const ScratchFolder folder;
  ringlet::Options small = options();
  small.gpu_share = 0.01;
  small.queue_bytes = 256 << 10;
  ringlet::Group<Plodder> many;
  {
    ringlet::System system{small};
    many = system.spawn<Plodder>(1 << 14, Placement::on(0));
    system.move(many.slice(0, 1 << 13), on_last(system));
    for (int i = 0; i < 50; ++i) system.broadcast(many, Deposit{1});
    ASSERT_TRUE(eventually([&] { return states_now(system, many)[0].hash != 0; }));
    system.checkpoint(folder.path() / "file");
    system.shutdown(ringlet::Shutdown::cancel);
  }
  ringlet::System system{small};
  system.restore<Plodder>(folder.path() / "file");
  EXPECT_EQ(system.node_of(many[(1 << 13) - 1]), system.node_count() - 1);
  EXPECT_EQ(system.node_of(many[1 << 13]), 0U);
  system.shutdown(ringlet::Shutdown::cancel);
}

}  // namespace
}  // namespace test

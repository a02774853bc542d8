// Each node takes its own input from the host, and keeps its own time.
#include <future>
#include <set>

#include "actors/basics.hpp"
#include "runtime/runtime.hpp"
#include "support/backends.hpp"
#include "support/scratch.hpp"

namespace test {
namespace {

using ringlet::Placement;
using ringlet::System;

RINGLET_SUITE_ON(IndependentNodes, with_several_nodes({{ringlet::Backend::cpu, false, "cc"}}));

TEST_P(IndependentNodes, ALongHandlerOnOneHoldsUpNeitherTheOthersNorTheirInboxes) {
  System system{options()};
  ringlet::Inbox<Stamp> inbox{system};
  for (const ringlet::NodeIndex stalled : {0U, system.node_count() - 1}) {
    const Placement elsewhere = Placement::on(stalled == 0 ? 1 : 0);
    const auto relay = system.spawn<Relay>(1, elsewhere)[0];
    const auto counter = system.spawn<Counter>(1, elsewhere)[0];
    auto stall = system.ask(system.spawn<Counter>(1, Placement::on(stalled))[0], Stall{1500});
    std::this_thread::sleep_for(20ms);
    // This waits for the stalled node, and must not stop the others meanwhile.
    auto spawning = std::async(std::launch::async, [&] { return system.spawn<Counter>(1); });
    for (std::int64_t round = 1; round <= 10; ++round) {
      // By then the node has left its lease, and may have parked.
      std::this_thread::sleep_for(round % 5 == 0 ? 30ms : 4ms);
      system.tell(counter, Add{1});
      ASSERT_EQ(system.ask(counter, Total{}).get(), round);
      system.tell(relay, Emit{inbox.recipient(), 1});
      ASSERT_TRUE(inbox.receive(patience));
    }
    EXPECT_FALSE(stall.ready());
    stall.get();
    EXPECT_EQ(spawning.get().size(), 1U);
  }
}

TEST_P(IndependentNodes, AMessageWakesEachParkedNodeInTurn) {
  ringlet::Options eager = options();
  eager.park_after = 0s;
  System system{eager};
  const auto relays = system.spawn<Relay>(system.node_count());
  ringlet::Inbox<Stamp> inbox{system};
  constexpr std::uint32_t hops = 5;
  for (std::uint32_t round = 1; round <= 40; ++round) {
    system.tell(relays[round % relays.size()], Token{Stamp::of(1, round), hops, inbox.recipient()});
    // Half of the rounds end by the nodes' reports, and half with nobody asking for those.
    if (round % 2 == 0) {
      system.wait_idle();
      ASSERT_TRUE(inbox.try_receive());
    } else {
      ASSERT_TRUE(inbox.receive(patience));
    }
    std::this_thread::sleep_for(round % 4 * 3ms);
  }
}

TEST_P(IndependentNodes, AMoveInAPauseKeepsTheOrderOfWhatWaitsInTheLanes) {
  ringlet::Options roomy = options();
  roomy.lane_bytes = 1 << 20;
  System system{roomy};
  const auto ledgers = system.spawn<Ledger>(std::size_t{2} * system.node_count());
  const auto counters = system.spawn<Counter>(100);
  std::uint32_t sequence = 0;
  std::vector<ringlet::Future<std::int64_t>> sums;
  system.pause();
  for (const Placement& next : {on_last(system), Placement::hash(), Placement::on(0)}) {
    for (std::uint32_t i = 0; i < ledgers.size(); ++i)
      system.tell(ledgers[i], Stamp::of(1, ++sequence));
    system.broadcast(ledgers, Stamp::of(1, ++sequence));
    // More than a shard's host queue takes from a lane while handlers run.
    std::vector<Stamp> stamps(9000);
    for (Stamp& stamp : stamps) stamp = Stamp::of(1, ++sequence);
    system.tell_many(ledgers[1], stamps);
    system.broadcast(counters, Add{1});
    sums.push_back(system.reduce(counters, Total{}, ringlet::Reduce::sum));
    system.move(ledgers, next);
    system.move(counters, next);
  }
  EXPECT_EQ(system.states(ledgers)[1].tally.count, 0U);
  system.resume();
  system.broadcast(ledgers, Stamp::of(1, ++sequence));
  for (std::size_t i = 0; i < sums.size(); ++i) EXPECT_EQ(sums[i].get(), 100 * (i + 1));
  const std::vector<Ledger> states = system.states(ledgers);
  for (std::size_t i = 0; i < states.size(); ++i) {
    EXPECT_EQ(states[i].tally.count, i == 1 ? 27'007U : 7U);
    EXPECT_EQ(states[i].tally.out_of_order, 0U);
  }
}

TEST_P(IndependentNodes, AnInboxHearsAnActorInOrderWhileItMoves) {
  ringlet::Options narrow = options();
  narrow.lane_bytes = 4096;
  System system{narrow};
  ringlet::Inbox<Stamp> inbox{system};
  const auto relay = system.spawn<Relay>(1);
  constexpr std::uint32_t each = 3000;
  constexpr std::uint32_t rounds = 12;
  for (std::uint32_t round = 0; round < rounds; ++round) {
    system.tell(relay[0], Emit{inbox.recipient(), each});
    system.ask(relay[0], Emit{inbox.recipient(), 0}).get();
    system.move(relay, Placement::on((round + 1) % system.node_count()));
  }
  for (std::uint32_t i = 0; i < rounds * each; ++i)
    ASSERT_EQ(inbox.receive(patience).value().sequence, i % each + 1) << i;
}

TEST_P(IndependentNodes, ACheckpointCutsAllOfASendersLanesAtOnePoint) {
  const ScratchFolder folder;
  constexpr int cuts = 6;
  {
    System system{options()};
    const auto counters = system.spawn<Counter>(system.node_count());
    system.remember("counters", counters);
    const std::jthread sender{[&](const std::stop_token& stop) {
      for (std::uint32_t i = 0; !stop.stop_requested(); ++i)
        system.tell(counters[i % counters.size()], Add{1});
    }};
    for (int cut = 0; cut < cuts; ++cut) system.checkpoint(folder.path() / std::to_string(cut));
  }
  for (int cut = 0; cut < cuts; ++cut) {
    System system{{.backend = ringlet::Backend::cpu, .cpu_threads = 1}};
    system.restore<Counter>(folder.path() / std::to_string(cut));
    system.wait_idle();
    const auto states = system.states(system.recall<ringlet::Group<Counter>>("counters"));
    EXPECT_TRUE(std::ranges::is_sorted(states, std::greater{}, &Counter::total));
    EXPECT_LE(states.front().total - states.back().total, 1);
  }
}

TEST_P(IndependentNodes, ABulkSendThatFillsOneLaneHasSentJustWhatItSays) {
  ringlet::Options narrow = options();
  narrow.lane_bytes = 4096;
  narrow.tell_timeout = 50ms;
  System system{narrow};
  const auto counters = system.spawn<Counter>(5000, Placement::hash());
  system.pause();
  std::size_t accepted = 0;
  try {
    system.tell_many(counters, std::vector(counters.size(), Add{1}));
  } catch (const ringlet::MailboxFull& full) {
    accepted = full.accepted();
  }
  ASSERT_GE(accepted, 256U);
  system.resume();
  const std::vector<Counter> states = system.states(counters);
  for (std::size_t i = 0; i < states.size(); ++i) ASSERT_EQ(states[i].total, i < accepted) << i;
}

TEST_P(IndependentNodes, TopicsTakeTheNodesInTurn) {
  System system{options()};
  ringlet::Inbox<Add> inbox{system};
  std::set<ringlet::NodeIndex> homes;
  for (std::int64_t i = 0; i < system.node_count(); ++i) {
    const auto topic = system.topic<Add>(4);
    homes.insert(
        ringlet::detail::runtime_of(system).groups().node_of(ringlet::detail::Access::id(topic)));
    system.subscribe(topic, inbox.recipient()).get();
    system.publish(topic, Add{i});
    EXPECT_EQ(inbox.receive(patience).value().amount, i);
  }
  EXPECT_EQ(homes.size(), system.node_count());
}

}  // namespace
}  // namespace test

// Moves during which the other groups go on running.
#include <future>

#include "actors/basics.hpp"
#include "actors/movers.hpp"
#include "runtime/runtime.hpp"
#include "support/backends.hpp"

namespace test {
namespace {

using ringlet::Placement;
using ringlet::System;

RINGLET_SUITE(LiveMoves, Rig{ringlet::Backend::cpu, false, "cc"},
              Rig{ringlet::Backend::cuda, false, "00"},
              Rig{ringlet::Backend::cuda, false, "00", true},
              Rig{ringlet::Backend::cuda, false, "0c"});

std::uint64_t held_words(System& system) {
  return ringlet::detail::runtime_of(system).totals().held_words;
}

/// Gives a counter a backlog that takes that long, which a move must wait for.
void keep_busy(System& system, ringlet::Ref<Counter> counter, int milliseconds) {
  for (int i = 0; i < milliseconds; ++i) system.tell(counter, Stall{1});
}

TEST_P(LiveMoves, LetOtherGroupsRunWhileTheMoversMessagesAreHeld) {
  System system{options()};
  const auto ledgers = system.spawn<Ledger>(4, Placement::on(0));
  const auto chatters = system.spawn<Chatter>(1, Placement::on(1));
  const auto counters = system.spawn<Counter>(2, Placement::by([](std::uint32_t i) { return i; }));
  // The move waits for every backlog that it finds.
  keep_busy(system, counters[0], 1000);
  auto moved = std::async(std::launch::async, [&] { system.move(ledgers, Placement::on(1)); });
  std::uint32_t sent = 0;
  std::uint64_t rises = 0;
  for (std::uint64_t held = 0; moved.wait_for(1ms) == std::future_status::timeout; sent += 10) {
    system.tell(chatters[0], Chat{ledgers, sent + 1, sent + 10, 10});
    ASSERT_EQ(system.ask(counters[1], Total{}).get(), 0);
    if (const std::uint64_t now = held_words(system); now > std::exchange(held, now)) ++rises;
  }
  moved.get();
  EXPECT_GE(rises, 2U);
  EXPECT_EQ(system.node_of(ledgers[0]), 1U);
  expect_all_handled(system);
  std::uint64_t expected = 0;
  for (std::uint32_t i = 1; i <= sent; ++i) expected += Step::of(0, i, ledgers.size()).count;
  for (const Ledger& ledger : system.states(ledgers)) {
    EXPECT_EQ(ledger.tally.out_of_order + ledger.tally.torn, 0U);
    expected -= ledger.tally.count;
  }
  EXPECT_EQ(expected, 0U);
}

TEST_P(LiveMoves, StopAllActorsRatherThanHoldAFloodWithoutEnd) {
  constexpr std::uint32_t each = 600'000;
  System system{options()};
  const auto ledgers = system.spawn<Ledger>(1, Placement::on(0));
  const auto relays = system.spawn<Relay>(8, Placement::on(1));
  const auto counters = system.spawn<Counter>(1, Placement::on(0));
  keep_busy(system, counters[0], 1500);
  auto moved = std::async(std::launch::async, [&] { system.move(ledgers, Placement::on(1)); });
  std::uint32_t sequence = 0;
  ASSERT_TRUE(eventually([&] {
    system.tell(relays[0], Token{Stamp::of(9, ++sequence), 0, ledgers[0]});
    return held_words(system) != 0;
  }));
  system.broadcast(relays, Emit{ledgers[0], each});
  moved.get();
  expect_all_handled(system);
  const Tally tally = system.states(ledgers)[0].tally;
  EXPECT_EQ(tally.count, sequence + relays.size() * each);
  EXPECT_EQ(tally.out_of_order, 0U);
  EXPECT_EQ(system.node_of(ledgers[0]), 1U);
}

TEST_P(LiveMoves, ThatTimeOutOnAStuckHandlerLoseNothing) {
  ringlet::Options chosen = options();
  chosen.pause_timeout = 400ms;
  System system{chosen};
  const auto ledgers = system.spawn<Ledger>(1, Placement::on(0));
  const auto relays = system.spawn<Relay>(1, Placement::on(1));
  const auto counters = system.spawn<Counter>(1, Placement::on(0));
  keep_busy(system, counters[0], 500);
  system.tell(counters[0], Stall{2500});
  auto moved = std::async(std::launch::async, [&] { system.move(ledgers, Placement::on(1)); });
  std::uint32_t sent = 0;
  while (moved.wait_for(1ms) == std::future_status::timeout)
    system.tell(relays[0], Token{Stamp::of(0, ++sent), 0, ledgers[0]});
  EXPECT_THROW(moved.get(), ringlet::Timeout);
  EXPECT_NE(held_words(system), 0U);
  expect_all_handled(system);
  const Tally tally = system.ask(ledgers[0], Audit{}).get();
  EXPECT_EQ(tally.count, sent);
  EXPECT_EQ(tally.out_of_order, 0U);
  EXPECT_EQ(system.node_of(ledgers[0]), 0U);
  system.move(ledgers, Placement::on(1));
  EXPECT_EQ(system.node_of(ledgers[0]), 1U);
}

TEST_P(LiveMoves, KeepAnAnswerBeforeALaterTell) {
  constexpr std::uint32_t draws = 20;
  System system{options()};
  const auto numberers = system.spawn<Numberer>(1, Placement::on(1));
  const auto drawers = system.spawn<Drawer>(1, Drawer{numberers[0]}, Placement::on(0));
  const auto counters = system.spawn<Counter>(64, Placement::on(1));
  // The requests then wait on node 1 until the move has begun.
  for (int i = 0; i < 5; ++i) system.broadcast(counters, Stall{1});
  for (std::uint32_t i = 0; i < draws; ++i) system.tell(drawers[0], Nudge{});
  system.move(drawers, Placement::on(1));
  expect_all_handled(system);
  const Drawer drawer = system.states(drawers)[0];
  EXPECT_EQ(drawer.received, 2 * draws);
  EXPECT_EQ(drawer.out_of_order, 0U);
}

TEST_P(LiveMoves, KeepASpawnBeforeAnotherNodesTell) {
  System system{options()};
  const auto children = system.pool<Child>(10'000);
  const auto parents = system.spawn<Parent>(2, Placement::by([](std::uint32_t i) { return i; }));
  keep_busy(system, system.spawn<Counter>(1, Placement::on(1))[0], 100);
  auto moved = std::async(std::launch::async, [&] { system.move(children, Placement::on(1)); });
  for (int i = 0; i < 1000 && moved.wait_for(1ms) == std::future_status::timeout; ++i)
    system.tell(parents[0], Beget{children, parents[1]});
  moved.get();
  expect_all_handled(system);
  for (const Child& child : system.states(children)) EXPECT_EQ(child.nudges, 1U);
}

TEST_P(LiveMoves, CopyScatteredStatesWhole) {
  std::vector<Counter> initial(300'000);
  for (std::size_t i = 0; i < initial.size(); ++i)
    initial[i].total = static_cast<std::int64_t>(i * i);
  System system{options()};
  const auto counters = system.spawn<Counter>(initial, Placement::on(0));
  const auto scattered =
      Placement::by([&](std::uint32_t i) { return mix(i) % system.node_count(); });
  for (const Placement& placement :
       {Placement::hash(), scattered, Placement::blocks(), on_last(system)}) {
    system.move(counters, placement);
    EXPECT_TRUE(
        std::ranges::equal(system.states(counters), initial, {}, &Counter::total, &Counter::total));
  }
}

}  // namespace
}  // namespace test

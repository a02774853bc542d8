// Events between the actors of groups, which wait in a calendar if it can take them.
#include <random>

#include "timeline/common.hpp"

namespace test {
namespace {

RINGLET_LINKED_SUITE(Calendars, cpu, cuda);

/// Has random senders schedule `count` Marks, for a few ticks that are up to 3,000 lookaheads
/// away. So one sender's events for one tick may take different ways.
void expect_order_sent(const Options& options, Tick lookahead, std::uint32_t count) {
  constexpr std::uint32_t actors = 40;
  std::mt19937_64 random{lookahead + count};
  Diaries all{options, actors, lookahead};
  std::vector<std::uint32_t> senders;
  std::vector<Appoint> appointments;
  std::vector<Tick> sent_at;
  std::vector<std::vector<std::tuple<Tick, std::uint32_t, Tick, std::uint64_t>>> planned(actors);
  for (std::uint64_t i = 0; i < count; ++i) {
    const Tick sent = random() % 20 * 150 * lookahead;
    const Tick at = (sent / lookahead / 300 + 1 + random() % 10) * 300 * lookahead + random() % 2;
    const std::size_t receiver = random() % actors;
    senders.push_back(static_cast<std::uint32_t>(random() % actors));
    appointments.push_back({all.actors[receiver], at, i});
    sent_at.push_back(sent);
    planned[receiver].emplace_back(at, senders.back(), sent, i);
  }
  all.timeline.schedule_many(all.actors, senders, appointments, sent_at);
  all.timeline.run_until(2000 * lookahead + lookahead / 2).get();
  all.timeline.run().get();
  for (std::uint32_t i = 0; i < actors; ++i) {
    std::ranges::sort(planned[i]);
    std::vector<Marked> expected;
    for (const auto& [at, sender, sent, value] : planned[i]) expected.push_back({at, value});
    ASSERT_EQ(all.marks_of(i), expected) << "actor " << i << ", lookahead " << lookahead;
  }
  all.system.stop(all.timeline);
  EXPECT_EQ(all.heap_in_use(), 0);
}

TEST_P(Calendars, NearAndFarEventsKeepTheirOrder) {
  for (const Tick lookahead : {Tick{1}, Tick{7}, (Tick{1} << 50) + 1})
    expect_order_sent(options(), lookahead, 6000);
}

TEST_P(Calendars, LeaveASmallHeapToTheActors) {
  Options capped = options();
  capped.heap_bytes = 256 << 10;
  Diaries all{capped, 3};
  for (Tick i = 1; i <= 1000; ++i)
    all.timeline.schedule(all.actors[0], Appoint{all.actors[1], 10 * i, i}, 0);
  all.timeline.run().get();
  const std::vector<Marked> marks = all.marks_of(1);
  ASSERT_EQ(marks.size(), 1000);
  for (Tick i = 1; i <= 1000; ++i) ASSERT_EQ(marks[i - 1], (Marked{10 * i, i}));
}

TEST_P(Calendars, OneTickMayHaveMoreEventsThanABucket) {
  constexpr std::uint32_t senders = 1000;
  constexpr std::uint32_t each = 90;
  Diaries all{options(), senders + 1};
  for (std::uint64_t round = 0; round < each; ++round) {
    all.timeline.schedule_all(all.actors.slice(0, senders), Appoint{all.actors[senders], 50, round},
                              0);
  }
  all.timeline.run().get();
  const std::vector<Marked> marks = all.marks_of(senders);
  ASSERT_EQ(marks.size(), senders * each);
  for (std::uint64_t i = 0; i < marks.size(); ++i) ASSERT_EQ(marks[i], (Marked{50, i % each}));
}

TEST_P(Calendars, EventsForAnActorThatHasEndedAreDeadLetters) {
  System system{options()};
  const auto senders = system.spawn<Diarist>(100);
  const auto quitters = system.spawn<Quitter>(1);
  Timeline timeline = system.timeline({.lookahead = 10}, senders, quitters);
  for (const Tick at : {Tick{20}, Tick{50}, Tick{1'000'000}})
    timeline.schedule_all(senders, Appoint{quitters[0], at}, 0);
  timeline.run().get();
  system.wait_idle();
  EXPECT_EQ(system.dead_letters().no_receiver, 299);
}

}  // namespace
}  // namespace test

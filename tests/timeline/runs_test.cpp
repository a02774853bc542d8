#include <barrier>
#include <thread>

#include "timeline/common.hpp"

namespace test {
namespace {

RINGLET_LINKED_SUITE(Runs, cpu, cuda);

TEST_P(Runs, StopBeforeTheirEndAndSkipEmptyTime) {
  Diaries all{options(), 3};
  constexpr Tick period = 1'000'000'000'000;
  all.timeline.schedule(all.actors[2], Beat{period}, 0);
  all.timeline.run_until(20 * period).get();
  const TimelineMetrics progress = all.system.metrics().timelines.at(0);
  EXPECT_EQ(progress.now, 20 * period);
  EXPECT_EQ(progress.events, 20);
  EXPECT_EQ(progress.windows, 20);
  EXPECT_FALSE(progress.is_running);
  EXPECT_THAT(to_prometheus(all.system.metrics()),
              HasSubstr("ringlet_timeline_events_total{timeline=\"0\"} 20\n"));
  all.timeline.run_until(5).get();
  EXPECT_EQ(all.system.ask(all.actors[0], GetTick{}).get(), 20 * period);
}

TEST_P(Runs, AStepHandlesOneTickAndPassesCancelledEvents) {
  Diaries all{options(), 2};
  EXPECT_FALSE(all.timeline.step());
  all.timeline.schedule_all(all.actors, Plan{4, 2}, 10);
  for (const Tick now : {11U, 12U, 14U}) {
    EXPECT_TRUE(all.timeline.step());
    EXPECT_EQ(all.timeline.now(), now);
  }
  EXPECT_FALSE(all.timeline.step());
  EXPECT_EQ(all.timeline.progress().events, 6);
}

TEST_P(Runs, HaveTheEventsThatAnotherLivingThreadHasScheduled) {
  constexpr std::size_t count = 20'000;
  Diaries all{options(), count};
  std::barrier turn{2};
  const std::jthread feeder{[&] {
    all.timeline.schedule_many(all.actors, std::vector<Mark>(count), std::vector<Tick>(count));
    turn.arrive_and_wait();
    turn.arrive_and_wait();
  }};
  turn.arrive_and_wait();
  EXPECT_NO_THROW(all.timeline.run().get());
  EXPECT_EQ(all.timeline.progress().events, count);
  turn.arrive_and_wait();
}

TEST_P(Runs, GoOnAfterTheirEventsRanOut) {
  Diaries all{options(), 1};
  all.timeline.schedule(all.actors[0], Mark{1}, 40);
  all.timeline.run().get();
  all.timeline.schedule(all.actors[0], Mark{2}, 41);
  all.system.wait_idle();
  EXPECT_EQ(all.marks_of(0).size(), 1);
  all.timeline.run().get();
  EXPECT_THAT(all.marks_of(0), ElementsAre(Marked{40, 1}, Marked{41, 2}));
}

TEST_P(Runs, AnEndlessOneLetsOthersWorkAndCanBeHalted) {
  Diaries all{options(), 100};
  const auto others = all.system.spawn<Diarist>(1);
  Timeline second = all.system.timeline({}, others);
  all.timeline.schedule_all(all.actors, Beat{10}, 0);
  auto endless = all.timeline.run();
  all.timeline.run_until(100).get();
  second.schedule(others[0], Plan{5}, 0);
  second.run().get();
  EXPECT_GE(all.system.ask(all.actors[7], GetTick{}).get(), 100);
  EXPECT_THAT([&] { all.timeline.schedule(all.actors[0], Mark{}, end_of_time - 1); },
              ThrowsMessage<InvalidArgument>(HasSubstr("through a Source")));
  all.timeline.halt();
  EXPECT_THROW(endless.get(), Cancelled);
  const Tick now = all.timeline.now();
  for (const Diarist& diarist : all.system.states(all.actors)) ASSERT_EQ(diarist.beats, now / 10);
  all.timeline.run_until(now + 30).get();
  EXPECT_EQ(all.timeline.progress().events, 100 * (now / 10 + 3));
}

TEST_P(Runs, AShutdownEndsOne) {
  Diaries all{options(), 100};
  all.timeline.schedule_all(all.actors, Beat{10}, 0);
  auto endless = all.timeline.run();
  all.system.shutdown(Shutdown::cancel);
  EXPECT_THROW(endless.get(), Closed);
}

TEST_P(Runs, StoppingATimelineFreesItsEventsAndItsGroups) {
  Diaries all{options(), 1};
  const auto diarists = all.system.spawn<Diarist>(500);
  const auto tumblers = all.system.keyed<Tumbler>();
  Timeline timeline = all.system.timeline({}, diarists, tumblers);
  timeline.schedule_all(diarists, Plan{20}, 0);
  timeline.schedule(tumblers["now"], Mark{}, 0);
  timeline.schedule(tumblers["now"], Mark{}, 50);
  timeline.schedule(tumblers["later"], Mark{}, 50);
  timeline.run_until(5).get();
  EXPECT_THAT([&] { all.system.stop(diarists); },
              ThrowsMessage<InvalidArgument>(HasSubstr("is on a timeline")));
  all.system.stop(timeline);
  EXPECT_EQ(all.heap_in_use(), 0);
  EXPECT_THROW(timeline.now(), InvalidArgument);
  EXPECT_THROW(all.system.states(diarists), InvalidArgument);
  expect_all_handled(all.system);
}

TEST_P(Runs, OrdinaryMessagesSeeAKeyOnlyWhileItsActorLives) {
  System system{options()};
  Inbox<WindowSum> sums{system};
  const auto tumblers = system.keyed(Tumbler{sums.recipient()});
  Timeline timeline = system.timeline({}, tumblers);
  timeline.schedule(tumblers["a"], Mark{1}, 10);
  timeline.run_until(10).get();
  EXPECT_THROW(system.ask(tumblers["a"], Mark{5}).get(), Undeliverable);
  system.broadcast(tumblers, Mark{5});
  EXPECT_TRUE(system.states(tumblers).empty());
  timeline.run_until(11).get();
  system.ask(tumblers["a"], Mark{2}).get();
  timeline.run().get();
  EXPECT_THAT(all_of(sums), ElementsAre(WindowSum{"a", 100, 33}));
}

}  // namespace
}  // namespace test

#include "actors/tangle.hpp"
#include "support/scratch.hpp"
#include "timeline/common.hpp"

namespace test {
namespace {

RINGLET_LINKED_SUITE(TimelineErrors, cpu, cuda);

/// Expects the run to fail after diarist 3 has had that event at tick 100.
template <class Error, class MakeEvent>
void expect_failure(const Options& options, MakeEvent make_event, const std::string& text) {
  Diaries all{options, 4};
  all.timeline.schedule(all.actors[0], Beat{1}, 0);
  all.timeline.schedule(all.actors[3], make_event(all), 100);
  const auto run = [&] { all.timeline.run().get(); };
  EXPECT_THAT(run, ThrowsMessage<Error>(HasSubstr(text)));
  EXPECT_EQ(all.timeline.now(), 110);
  EXPECT_THAT(run, ThrowsMessage<Error>(HasSubstr(text)));
  EXPECT_THROW(all.system.checkpoint(ScratchFolder{}.path() / "saved"), CheckpointError);
}

TEST_P(TimelineErrors, ABrokenLookaheadNamesTheActorTheMessageAndBothTicks) {
  expect_failure<InvalidArgument>(
      options(),
      [](Diaries& all) {
        return Appoint{all.actors[1], 109};
      },
      "test::Diarist[3], handling test::Appoint at tick 100, scheduled test::Mark for a group of "
      "test::Diarist at tick 109, which is sooner than the lookahead of 10 allows");
}

TEST_P(TimelineErrors, SoDoesAnEventInThePastOrAtTheEndOfTime) {
  expect_failure<InvalidArgument>(
      options(),
      [](Diaries& all) {
        return Appoint{all.actors[3], 99};
      },
      "at tick 99, which is in the past");
  expect_failure<InvalidArgument>(
      options(),
      [](Diaries& all) {
        return Appoint{all.actors[1], end_of_time};
      },
      "end_of_time");
}

TEST_P(TimelineErrors, EventsStayOnTheirTimeline) {
  expect_failure<InvalidArgument>(
      options(),
      [](Diaries& all) {
        return Appoint{all.system.spawn<Bystander>(1)[0], 200};
      },
      "test::Bystander at tick 200, but that is not on its timeline");
  expect_failure<InvalidArgument>(
      options(),
      [](Diaries& all) {
        return Appoint{all.system.spawn<Diarist>(1)[0], 200};
      },
      "not on its timeline");
  expect_failure<InvalidArgument>(
      options(), [](Diaries& all) { return SendCaption{all.actors[1]}; }, "cannot be an event");
}

TEST_P(TimelineErrors, AHandlerThatFailsEndsTheRun) {
  expect_failure<ActorFailed>(
      options(), [](Diaries& /*all*/) { return Fail{}; },
      "test::Diarist[3], handling test::Fail at tick 100, failed with code 7: on purpose");
}

TEST_P(TimelineErrors, AnEventThatFindsNoRoomEndsTheRun) {
  Options capped = options();
  capped.heap_bytes = 1 << 20;
  expect_failure<OutOfMemory>(
      capped, [](Diaries& /*all*/) { return Plan{100'000}; }, "Options::heap_bytes");

  System system{options()};
  const auto tumblers = system.keyed<Tumbler>(2);
  Timeline timeline = system.timeline({}, tumblers);
  for (int i = 0; i < 100; ++i) timeline.schedule(tumblers[std::to_string(i)], Mark{}, 5);
  EXPECT_THAT([&] { timeline.run().get(); },
              ThrowsMessage<OutOfMemory>(HasSubstr("at its capacity of 2")));
}

TEST_P(TimelineErrors, ASpawnIntoAPoolOffTheTimelineEndsTheRun) {
  System system{options()};
  const auto dishes =
      system.spawn<tangle::Dish>(1, tangle::Dish{system.pool<tangle::Microbe>(), {}});
  Timeline timeline = system.timeline({}, dishes);
  timeline.schedule(dishes[0], tangle::Found{1}, 5);
  EXPECT_THAT([&] { timeline.run().get(); },
              ThrowsMessage<InvalidArgument>(HasSubstr(
                  "spawned into a pool of tangle::Microbe, but that is not on its timeline")));
}

TEST_P(TimelineErrors, ASpawnIntoAFullPoolEndsTheRun) {
  System system{options()};
  const auto microbes = system.pool<tangle::Microbe>(8);
  const auto dishes = system.spawn<tangle::Dish>(1, tangle::Dish{microbes, {}});
  Timeline timeline = system.timeline({}, dishes, microbes);
  timeline.schedule(dishes[0], tangle::Found{9}, 5);
  EXPECT_THAT([&] { timeline.run().get(); },
              ThrowsMessage<OutOfMemory>(HasSubstr("at tick 5, could not spawn into a pool")));
}

TEST_P(TimelineErrors, AFloodPastTheQueuesCapEndsTheRun) {
  Options capped = options();
  capped.queue_bytes = 1 << 20;
  System system{capped};
  const NodeIndex last = system.node_count() - 1;
  const auto senders = system.spawn<Diarist>(64, Placement::on(last));
  const auto receivers = system.spawn<Diarist>(1, Placement::on(0));
  Timeline timeline = system.timeline({}, senders, receivers);
  timeline.schedule_all(senders, Flood{receivers, 40'000}, 0);
  EXPECT_THAT([&] { timeline.run().get(); },
              ThrowsMessage<OutOfMemory>(HasSubstr("the queues were full")));
  timeline.halt();
}

TEST_P(TimelineErrors, AnOrdinaryMessageCannotSchedule) {
  Diaries all{options(), 1};
  all.system.tell(all.actors[0], Plan{1});
  EXPECT_THAT([&] { all.timeline.run().get(); },
              ThrowsMessage<InvalidArgument>(HasSubstr("only an event's handler may schedule")));
  EXPECT_EQ(all.timeline.progress().events, 0);
}

TEST_P(TimelineErrors, AnEventForNobodyIsADeadLetter) {
  Diaries all{options(), 1};
  all.timeline.schedule(all.actors[0], Appoint{{}, 50}, 0);
  all.timeline.run().get();
  all.system.wait_idle();
  EXPECT_EQ(all.system.dead_letters().no_receiver, 1);
}

TEST_P(TimelineErrors, TheHostsMistakesAreRefusedAtOnce) {
  Diaries all{options(), 2};
  const auto refused = [](const char* text) {
    return ThrowsMessage<InvalidArgument>(HasSubstr(text));
  };
  const auto free = all.system.spawn<Diarist>(2);
  all.timeline.run_until(10).get();
  const std::vector<Mark> marks(2);
  EXPECT_THAT([&] { all.timeline.schedule(all.actors[0], Mark{}, 9); }, refused("in the past"));
  EXPECT_THAT(
      [&] {
        all.timeline.schedule_many(all.actors, marks, std::vector<Tick>{10, 9});
      },
      refused("tick 9 is in the past"));
  EXPECT_THROW(all.timeline.schedule_many(all.actors, marks, std::vector<Tick>{10}),
               InvalidArgument);
  EXPECT_THAT([&] { all.timeline.schedule_all(all.actors, Mark{}, end_of_time); },
              refused("end_of"));
  EXPECT_THAT([&] { all.timeline.schedule(free[0], Mark{}, 10); }, refused("timeline's groups"));
  EXPECT_THAT([&] { all.system.timeline({.lookahead = 0}, free); }, refused("at least 1"));
  EXPECT_THAT([&] { all.system.timeline({}, free, all.actors); }, refused("on a timeline already"));
  EXPECT_THAT([&] { all.system.timeline({}, free, free); }, refused("on a timeline already"));
  EXPECT_THAT([&] { all.system.timeline({}, free.slice(0, 1)); }, refused("a slice"));
  EXPECT_THAT([&] { all.system.timeline_of(free); }, refused("on no timeline"));
  EXPECT_THAT([&] { all.system.keyed(Tumbler{}, {.expire_after = 1s}); }, refused("real time"));
  EXPECT_FALSE(all.timeline.step());
}

TEST(TimelineLimits, OnePastEachIsRefused) {
  Diaries all{{.backend = Backend::cpu}, 1};
  const auto add_timeline = [&] { all.system.timeline({}, all.system.spawn<Diarist>(1)); };
  for (int i = 1; i < 16; ++i) add_timeline();
  EXPECT_THAT(add_timeline, ThrowsMessage<InvalidArgument>(HasSubstr("at most 16 timelines")));
  std::vector<Source> sources;
  sources.reserve(1024);
  for (int i = 0; i < 1024; ++i) sources.push_back(all.timeline.source(std::to_string(i)));
  EXPECT_THAT([&] { all.timeline.source("more"); },
              ThrowsMessage<InvalidArgument>(HasSubstr("at most 1024 names")));
  sources.pop_back();
  EXPECT_NO_THROW(all.timeline.source("1023"));
}

}  // namespace
}  // namespace test

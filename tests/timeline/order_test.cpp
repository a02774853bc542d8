#include "timeline/common.hpp"

namespace test {
namespace {

RINGLET_LINKED_SUITE(EventOrder, cpu, cuda);

TEST_P(EventOrder, IsByTickThenSenderThenOrderSent) {
  Diaries all{options(), 50};
  const Ref<Diarist> receiver = all.actors[20];
  Source source = all.timeline.source("source");
  for (std::uint64_t i = 50; i-- != 0;) {
    all.timeline.schedule(all.actors[i], Appoint{receiver, 100, 2 * i}, 50 - i);
    all.timeline.schedule(all.actors[i], Appoint{receiver, 100, 2 * i + 1}, 50 - i);
  }
  source.schedule(receiver, Mark{2000}, 100);
  all.timeline.schedule(receiver, Mark{1001}, 100);
  all.timeline.schedule(receiver, Mark{1000}, 100);
  all.timeline.schedule(receiver, Mark{3000}, 99);
  source.close();
  all.timeline.run().get();
  std::vector<Marked> expected{{99, 3000}, {100, 1001}, {100, 1000}, {100, 2000}};
  for (std::uint64_t i = 0; i < 100; ++i) expected.push_back({100, i});
  EXPECT_EQ(all.marks_of(20), expected);
  EXPECT_EQ(all.timeline.now(), 101);
}

TEST_P(EventOrder, OneActorMayHaveAnyNumberOfEventsAndCancelThem) {
  Diaries all{options(), 2, 1'000'000};
  all.timeline.schedule(all.actors[1], Plan{30'000, 3}, 0);
  all.timeline.run().get();
  std::vector<Marked> expected;
  for (std::uint64_t i = 1; i <= 30'000; ++i) {
    if (i % 3 != 0) expected.push_back({i, i});
  }
  EXPECT_EQ(all.marks_of(1), expected);
  EXPECT_EQ(all.timeline.now(), 30'000);
}

TEST_P(EventOrder, CancelledEventsDoNotPileUp) {
  Diaries all{options(), 1, 1000};
  all.timeline.schedule(all.actors[0], Postpone{20'000}, 0);
  all.timeline.run_until(30'000).get();
  EXPECT_LE(all.heap_in_use(), 1024);
  all.timeline.run().get();
  EXPECT_THAT(all.marks_of(0), ElementsAre(Marked{1'019'999, 1}));
}

TEST_P(EventOrder, AKeysBacklogPassesThroughManyShortLives) {
  constexpr std::uint64_t count = 20'000;
  System system{options()};
  Inbox<Marked> inbox{system};
  const auto reporters = system.keyed(Reporter{inbox.recipient()});
  Timeline timeline = system.timeline({.lookahead = end_of_time}, reporters);
  std::vector<Mark> marks;
  std::vector<Tick> ticks;
  for (std::uint64_t i = 0; i < count; ++i) {
    marks.push_back({i});
    ticks.push_back(i < count / 2 ? 0 : i);
  }
  timeline.schedule_many(reporters, std::vector<std::uint64_t>(count, 7), marks, ticks);
  timeline.run().get();
  for (std::uint64_t i = 0; i < count; ++i) ASSERT_EQ(inbox.try_receive(), (Marked{ticks[i], i}));
  EXPECT_EQ(timeline.progress().events, count);
}

TEST_P(EventOrder, ManyActorsTakeBulkEvents) {
  constexpr std::uint32_t count = 300'000;
  Diaries all{options(), count};
  std::vector<std::uint32_t> indices;
  std::vector<Mark> marks;
  std::vector<Tick> ticks;
  for (std::uint32_t i = 0; i < count; ++i) {
    indices.push_back(count - 1 - i);
    marks.push_back({i});
    ticks.push_back(i % 97);
  }
  all.timeline.schedule_many(all.actors, indices, marks, ticks);
  all.timeline.schedule_all(all.actors, Beat{40}, 5);
  all.timeline.run_until(100).get();
  const std::vector<Diarist> states = all.system.states(all.actors);
  for (std::uint32_t i = 0; i < count; ++i) {
    ASSERT_THAT(states[indices[i]].marks, ElementsAre(Marked{i % 97, i}));
    ASSERT_EQ(states[i].beats, 3);
  }
}

TEST_P(EventOrder, PackedResultsAndServicesKeepItToo) {
  Diaries all{options(), 4};
  Inbox<Caption> inbox{all.system};
  std::vector<std::string> served;
  const auto service =
      all.system.serve<Caption>([&](const Caption& caption) { served.emplace_back(caption.text); });
  for (const Recipient<Caption> to : {inbox.recipient(), service}) {
    all.timeline.schedule_all(all.actors.slice(0, 3), SendCaption{to}, 7);
    all.timeline.schedule(all.actors[3], SendCaption{to}, 6);
  }
  all.timeline.run().get();
  for (const char* expected : {"abcd", "a", "ab", "abc"}) {
    const auto caption = inbox.try_receive().value();
    EXPECT_EQ(caption.value().text, expected);
  }
  all.system.wait_idle();
  EXPECT_THAT(served, ElementsAre("abcd", "a", "ab", "abc"));
}

}  // namespace
}  // namespace test

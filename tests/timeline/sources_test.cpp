#include <map>
#include <random>

#include "support/scratch.hpp"
#include "timeline/common.hpp"

namespace test {
namespace {

RINGLET_LINKED_SUITE(Sources, cpu, cuda, cpu_tiny, cuda_tiny);

constexpr unsigned stream_count = 3;
constexpr std::uint32_t stream_length = 6000;
constexpr std::uint32_t chunk = 50;
constexpr Tick disorder = 60;

/// One source's input. Record `i` is at most `disorder` ticks past `i`, and no two sources share a
/// tick.
struct Stream {
  std::vector<std::string> keys;
  std::vector<Mark> marks;
  std::vector<Tick> ticks;

  explicit Stream(unsigned number) {
    std::mt19937_64 random{number};
    for (std::uint32_t i = 0; i < stream_length; ++i) {
      keys.push_back("key " + std::to_string(random() % 40));
      marks.push_back({random()});
      ticks.push_back((i / stream_count + 1 + random() % (disorder / stream_count)) * stream_count +
                      number);
    }
  }

  void feed(Source& source, Keyed<Tumbler> tumblers, std::uint64_t end) const {
    for (std::uint64_t first = source.offset(); first < end; first += chunk) {
      source.feed(first + chunk, [&] {
        source.schedule_many(tumblers, std::span{keys}.subspan(first, chunk),
                             std::span{marks}.subspan(first, chunk),
                             std::span{ticks}.subspan(first, chunk));
        source.advance(first + chunk);
      });
    }
  }
};

void expect_window_sums(std::vector<WindowSum> sums) {
  std::multimap<Tick, std::pair<std::string, Mark>> records;
  for (unsigned number = 0; number < stream_count; ++number) {
    const Stream stream{number};
    for (std::uint32_t i = 0; i < stream_length; ++i)
      records.insert({stream.ticks[i], {stream.keys[i], stream.marks[i]}});
  }
  std::map<std::pair<Tick, std::string>, std::uint64_t> expected;
  for (const auto& [tick, record] : records) {
    std::uint64_t& digest = expected[{(tick / Tumbler::width + 1) * Tumbler::width, record.first}];
    digest = digest * 31 + record.second.value;
  }
  EXPECT_TRUE(std::ranges::is_sorted(sums, {}, &WindowSum::end));
  EXPECT_EQ(sums.size(), expected.size());
  for (const WindowSum& sum : sums)
    ASSERT_EQ(sum.digest, (expected[{sum.end, std::string{sum.key.view()}}])) << sum.end;
}

std::vector<Source> open_sources(Timeline timeline) {
  std::vector<Source> sources;
  sources.reserve(stream_count);
  for (unsigned i = 0; i < stream_count; ++i) sources.push_back(timeline.source(std::to_string(i)));
  return sources;
}

TEST_P(Sources, ThreadsFeedOutOfOrderAndARestoreGoesOnFromTheirOffsets) {
  const ScratchFolder folder;
  Keyed<Tumbler> tumblers;
  std::vector<WindowSum> first_sums;
  {
    System system{options()};
    Inbox<WindowSum> sums{system, {.name = "sums"}};
    tumblers = system.keyed(Tumbler{sums.recipient()});
    Timeline timeline = system.timeline({.lookahead = 1000}, tumblers);
    std::vector<Source> sources = open_sources(timeline);
    auto run = timeline.run();
    on_threads(stream_count, [&](unsigned i) {
      const Stream stream{i};
      stream.feed(sources[i], tumblers, stream_length / 2);
      if (i == 0) system.checkpoint(folder.path() / "saved");
      stream.feed(sources[i], tumblers, stream_length);
    });
    sources.clear();
    run.get();
    expect_window_sums(first_sums = all_of(sums));
  }
  System system{options()};
  Inbox<WindowSum> sums{system, {.name = "sums"}};
  system.restore<Tumbler>(folder.path() / "saved");
  Timeline timeline = system.timeline_of(tumblers);
  std::vector<Source> sources = open_sources(timeline);
  EXPECT_EQ(sources[0].watermark(), stream_length / 2);
  auto run = timeline.run();
  on_threads(stream_count, [&](unsigned i) {
    Stream{i}.feed(sources[i], tumblers, stream_length);
    sources[i].close();
  });
  run.get();
  EXPECT_EQ(all_of(sums), first_sums);
}

TEST_P(Sources, TimeFollowsTheLeastWatermarkWhileTheyStayOpen) {
  System system{options()};
  Inbox<WindowSum> sums{system};
  const auto tumblers = system.keyed(Tumbler{sums.recipient()});
  Timeline timeline = system.timeline({}, tumblers);
  std::vector<Source> sources = open_sources(timeline);
  auto run = timeline.run_until(1000);
  EXPECT_THROW(timeline.source("another"), InvalidArgument);
  sources[0].schedule(tumblers["a"], Mark{1}, 10);
  sources[0].advance(500);
  sources[1].advance(99);
  sources[2].close();
  ASSERT_TRUE(eventually([&] { return timeline.now() == 99; }));
  system.wait_idle();
  EXPECT_FALSE(sums.try_receive());
  sources[1].schedule(tumblers["a"], Mark{2}, 99);
  sources[1].advance(100);
  EXPECT_EQ(sums.receive(patience), (WindowSum{"a", 100, 33}));
  EXPECT_FALSE(run.ready());
  sources.clear();
  run.get();
  EXPECT_EQ(timeline.source("2").watermark(), 1000);
}

TEST_P(Sources, LateEventsAreCountedAndReportedAndNeverHandled) {
  Diaries all{options(), 3};
  for (const LateEvents late : {LateEvents::lose, LateEvents::drop}) {
    const Tick start = all.timeline.now();
    Source source = all.timeline.source("source", late);
    source.advance(start + 10);
    source.schedule(all.actors[0], Mark{1}, start + 9);
    source.schedule_many(all.actors, std::vector<Mark>(3),
                         std::vector<Tick>{start + 10, start + 9, start + 10});
    EXPECT_EQ(source.late_events(), 2);
    source.close();
    const auto run = [&] { all.timeline.run().get(); };
    if (late == LateEvents::drop) run();
    if (late == LateEvents::lose) {
      EXPECT_THAT(run,
                  ThrowsMessage<InvalidArgument>(HasSubstr("2 events for a timeline came after")));
    }
  }
  EXPECT_EQ(all.timeline.progress().late_events, 4);
  EXPECT_THAT(all.marks_of(0), ElementsAre(Marked{10, 0}, Marked{21, 0}));
  EXPECT_TRUE(all.marks_of(1).empty());
}

TEST_P(Sources, OneThatAnExceptionDestroysFailsTheRun) {
  Diaries all{options(), 1};
  std::optional<Future<void>> run;
  const auto feed = [&] {
    Source source = all.timeline.source("broken");
    run.emplace(all.timeline.run());
    source.schedule(all.actors[0], Mark{}, 5);
    throw std::runtime_error{"the input is damaged"};
  };
  EXPECT_THROW(feed(), std::runtime_error);
  EXPECT_THAT([&] { run->get(); }, ThrowsMessage<Cancelled>(HasSubstr("the source 'broken'")));
  EXPECT_TRUE(all.marks_of(0).empty());
}

TEST_P(Sources, TheOthersCannotRunAFailedTimelineOnceItIsHalted) {
  Diaries all{options(), 1};
  all.timeline.schedule(all.actors[0], Beat{1}, 0);
  Source slow = all.timeline.source("slow");
  std::optional<Future<void>> run;
  const auto feed = [&] {
    Source source = all.timeline.source("broken");
    run.emplace(all.timeline.run());
    source.advance(1000);
    throw std::runtime_error{"the input is damaged"};
  };
  EXPECT_THROW(feed(), std::runtime_error);
  EXPECT_THROW(run->get(), Cancelled);
  all.timeline.halt();
  slow.advance(500);
  all.system.wait_idle();
  EXPECT_EQ(all.system.states(all.actors)[0].beats, 0);
}

TEST_P(Sources, ACheckpointDoesNotChangeWhereARunEnds) {
  const ScratchFolder folder;
  {
    Diaries all{options(), 1};
    Source source = all.timeline.source("input");
    Future<void> run = all.timeline.run();
    source.schedule(all.actors[0], Mark{}, 50);
    source.advance(1000);
    ASSERT_TRUE(eventually([&] { return all.timeline.now() == 1000; }));
    all.system.remember("actors", all.actors);
    all.system.checkpoint(folder.path() / "saved");
    source.close();
    run.get();
    EXPECT_EQ(all.timeline.now(), 51);
  }
  System system{options()};
  system.restore<Diarist>(folder.path() / "saved");
  Timeline timeline = system.timeline_of(system.recall<Group<Diarist>>("actors"));
  EXPECT_THAT(
      [&] { timeline.run().get(); },
      ThrowsMessage<InvalidArgument>(HasSubstr("source 'input' holds the timeline at tick 1000")));
  timeline.source("input").close();
  timeline.run().get();
  EXPECT_EQ(timeline.now(), 51);
}

}  // namespace
}  // namespace test

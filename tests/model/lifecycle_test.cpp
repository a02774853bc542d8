// Spawning, stopping, keys and supervision.
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <thread>

#include "actors/lives.hpp"
#include "support/backends.hpp"
#include "support/log_capture.hpp"

namespace test {
namespace {

using namespace ringlet;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Property;
using testing::Throws;

const auto finds_no_receiver =
    Throws<Undeliverable>(Property(&Undeliverable::reason, DeadLetterReason::no_receiver));

Report started(std::int64_t value) { return {Moment::started, value}; }
Report stopped(std::int64_t value) { return {Moment::stopped, value}; }

Supervision quietly(OnFailure action) { return {.on_failure = action, .log_failures = false}; }

RINGLET_SUITE(Lives, cpu, cuda, cpu_tiny, cuda_tiny);

TEST_P(Lives, HooksRunOnceBeforeTheFirstMessageAndAfterTheLast) {
  System system{options()};
  Inbox<Report> reports{system};
  const auto actors = system.spawn<Mortal>(3000, {5, reports.recipient()});
  system.tell(actors[7], Bump{});
  system.tell(actors[7], Quit{});
  expect_all_handled(system);
  auto seen = all_of(reports);
  EXPECT_EQ(std::count(seen.begin(), seen.end(), started(5)), 3000);
  EXPECT_EQ(std::count(seen.begin(), seen.end(), stopped(6)), 1);
  EXPECT_EQ(seen.size(), 3001U);

  EXPECT_THAT([&] { system.ask(actors[7], Bump{}).get(); }, finds_no_receiver);
  system.broadcast(actors, Bump{10});
  system.stop(actors);
  EXPECT_TRUE(system.wait_idle(patience));
  EXPECT_EQ(all_of(reports), std::vector(2999, stopped(15)));
  EXPECT_EQ(system.dead_letters().no_receiver, 2U);
}

TEST_P(Lives, AHandlerSpawnsWithAStateUntilThePoolIsFull) {
  System system{options()};
  const auto pool = system.pool<Mortal>(3, {100});
  const auto parent = system.spawn<Parent>(1)[0];
  const auto first = system.ask(parent, Beget{pool, {41}}).get();
  const auto second = system.spawn(pool).get();
  const auto third = system.spawn(pool, {7}).get();
  EXPECT_FALSE(system.spawn(pool).get());
  EXPECT_FALSE(system.ask(parent, Beget{pool, {}}).get());
  EXPECT_FALSE(system.ask(parent, Beget{{}, {}}).get());

  EXPECT_EQ(system.ask(first, Bump{}).get(), 42);
  EXPECT_EQ(system.ask(second, Bump{}).get(), 101);
  system.stop(second);
  system.broadcast(pool, Bump{1000});
  expect_all_handled(system);
  EXPECT_EQ(system.ask(third, Bump{}).get(), 1008);
  EXPECT_EQ(system.states(pool).size(), 2U);
}

TEST_P(Lives, AStaleRefNeverReachesTheNewcomerInItsPlace) {
  System system{options()};
  const auto pool = system.pool<Mortal>(1);
  const auto old = system.spawn(pool, {1}).get();
  system.tell(old, Quit{});
  expect_all_handled(system);
  const auto young = system.spawn(pool, {2}).get();
  ASSERT_TRUE(young);
  EXPECT_NE(young, old);
  system.stop(old);
  EXPECT_THAT([&] { system.ask(old, Bump{}).get(); }, finds_no_receiver);
  EXPECT_EQ(system.ask(young, Bump{}).get(), 3);
}

TEST_P(Lives, PlacesAreReusedManyTimesWhileStaleMessagesFly) {
  constexpr std::uint32_t parents = 200;
  constexpr std::uint32_t children = 60;
  System system{options()};
  const auto pool = system.pool<Mortal>(parents + 1, {}, quietly(OnFailure::stop));
  const auto group = system.spawn<Parent>(parents);
  system.broadcast(group, Churn{pool, children});
  ASSERT_TRUE(system.wait_idle(patience));
  for (const Parent& parent : system.states(group)) {
    ASSERT_EQ(parent.endings, children);
    ASSERT_EQ(parent.last.cause, EndCause::failed);
    ASSERT_EQ(parent.last.actor, AnyRef{parent.child});
  }
  EXPECT_EQ(system.dead_letters().no_receiver, parents * (children - 1));
  EXPECT_THAT(system.states(pool), IsEmpty());
}

// With 22 bits of position, an index has room for 1,024 generations.
TEST_P(Lives, AGenerationThatOutgrowsTheIndexCarriesIntoTheId) {
  System system{options()};
  const auto pool = system.pool<Mortal>((1 << 21) + 1, {}, quietly(OnFailure::stop));
  const auto parent = system.spawn<Parent>(1);
  system.tell(parent[0], Churn{pool, 1100});
  ASSERT_TRUE(system.wait_idle(patience));
  EXPECT_EQ(system.states(parent)[0].endings, 1100U);
  EXPECT_EQ(system.dead_letters().no_receiver, 1099U);
}

TEST_P(Lives, AStoppedGroupsAddressesStayDeadWhileOthersRun) {
  System system{options()};
  const auto others = system.spawn<Mortal>(10);
  const auto group = system.spawn<Visitor>(100);
  const auto pool = system.pool<Mortal>(4);
  const auto pooled = system.spawn(pool).get();
  EXPECT_THAT([&] { system.stop(group.slice(0, 5)); },
              ThrowsMessage<InvalidArgument>(HasSubstr("slice")));
  system.broadcast(group, Visit{{}, 0});
  system.stop(group);
  system.stop(pool);
  EXPECT_EQ(system.dead_letters().total(), 0U);

  EXPECT_THAT([&] { system.ask(group[3], Visit{}).get(); }, finds_no_receiver);
  EXPECT_THAT([&] { system.ask(pooled, Bump{}).get(); }, finds_no_receiver);
  EXPECT_THAT([&] { system.spawn(pool).get(); }, finds_no_receiver);
  EXPECT_THAT([&] { system.states(group); }, ThrowsMessage<InvalidArgument>(HasSubstr("stopped")));
  EXPECT_THROW(system.stop(group), InvalidArgument);
  EXPECT_EQ(system.ask(others[9], Bump{}).get(), 1);

  system.pause();
  EXPECT_THAT([&] { system.stop(others); }, ThrowsMessage<InvalidArgument>(HasSubstr("paused")));
}

RINGLET_SUITE(Reuse, cpu, cuda);

TEST_P(Reuse, APoolsIdsComeRoundAndItsAddressesDoNot) {
  System system{options()};
  const auto first = system.pool<Mortal>(2);
  const auto stale = system.spawn(first).get();
  system.stop(first);
  for (int i = 0; i < 130; ++i) {
    const auto pool = system.pool<Mortal>(2);
    const auto actor = system.spawn(pool).get();
    ASSERT_THROW(system.ask(stale, Bump{}).get(), Undeliverable);
    ASSERT_THROW(system.spawn(first).get(), Undeliverable);
    ASSERT_EQ(system.ask(actor, Bump{}).get(), 1);
    system.stop(pool);
  }
}

// A GPU's allocations take address space too.
TEST_P(Reuse, AStoppedGroupGivesItsMemoryBack) {
  const auto mapped_pages = [] {
    std::int64_t pages = 0;
    std::ifstream{"/proc/self/statm"} >> pages;
    return pages;
  };
  constexpr std::int64_t bytes = 1 << 28;
  System system{options()};
  system.stop(system.spawn<Visitor>(1));
  const std::int64_t before = mapped_pages();
  for (int i = 0; i < 40; ++i) system.stop(system.spawn<Visitor>(bytes / sizeof(Visitor)));
  EXPECT_LT((mapped_pages() - before) * sysconf(_SC_PAGESIZE), 8 * bytes);
}

TEST_P(Reuse, LimitsAreRefusedByName) {
  System system{options()};
  EXPECT_THAT([&] { system.pool<Mortal>(0); },
              ThrowsMessage<InvalidArgument>(HasSubstr("capacity")));
  EXPECT_THROW(system.keyed<Session>((1 << 28) + 1), InvalidArgument);
  EXPECT_THAT([&] { system.keyed<Session>(1, {}, {.expire_after = 0s}); },
              ThrowsMessage<InvalidArgument>(HasSubstr("expire_after")));
  const auto plain = system.spawn<Visitor>(1);
  EXPECT_THAT([&] { system.spawn<Mortal>(1, {}, {.supervisor = plain[0]}); },
              ThrowsMessage<InvalidArgument>(HasSubstr("lifecycle")));
}

RINGLET_SUITE(Keys, cpu, cuda, cpu_tiny, cuda_tiny);

TEST_P(Keys, RacingFirstMessagesMakeEachActorExactlyOnce) {
  constexpr std::uint32_t keys = 1000;
  constexpr std::uint32_t visitors = 20;
  System system{options()};
  Inbox<Report> reports{system};
  const auto sessions = system.keyed<Session>(keys, {reports.recipient()});
  const auto group = system.spawn<Visitor>(visitors);
  on_threads(3, [&](unsigned thread) {
    if (thread == 0) return system.broadcast(group, Visit{sessions, keys});
    std::vector<KeyRef<Session>> all;
    all.reserve(keys);
    for (std::uint64_t i = 0; i < keys; ++i) all.push_back(sessions[i << 40]);
    if (thread == 1) return system.tell_many(all, std::vector<Bump>(keys));
    for (const auto& each : all) system.tell(each, Bump{});
  });
  expect_all_handled(system);
  EXPECT_EQ(all_of(reports).size(), keys);

  system.broadcast(sessions, Bump{100});
  expect_all_handled(system);
  std::set<std::uint64_t> seen;
  for (const Session& session : system.states(sessions)) {
    ASSERT_EQ(session.value, visitors + 102);
    seen.insert(session.key);
  }
  EXPECT_EQ(seen.size(), keys);
  EXPECT_EQ(*seen.rbegin(), std::uint64_t{keys - 1} << 40);
}

TEST_P(Keys, ARefAndAKeyShareOneOrderAndTheRefEndsWithTheActor) {
  System system{options()};
  const auto sessions = system.keyed<Session>(10);
  const auto ref = system.ask(sessions[0], Identify{}).get();
  std::vector<Future<std::int64_t>> totals;
  totals.reserve(300);
  for (int i = 0; i < 300; ++i) {
    totals.push_back(i % 2 == 0 ? system.ask(ref, Bump{}) : system.ask(sessions[0], Bump{}));
  }
  for (std::size_t i = 0; i < totals.size(); ++i) ASSERT_EQ(totals[i].get(), i + 1);

  Wide wide{{1}};
  wide.parts[149] = 20;
  EXPECT_EQ(system.ask(sessions[0], wide).get(), 21U);
  EXPECT_EQ(system.ask(ref, wide).get(), 21U);

  system.stop(sessions[0]);
  EXPECT_EQ(system.ask(sessions[0], Bump{}).get(), 1);
  EXPECT_THAT([&] { system.ask(ref, Bump{}).get(); }, finds_no_receiver);
}

TEST_P(Keys, TextKeysWorkFromHostAndHandler) {
  System system{options()};
  const auto names = system.keyed<Named>(100);
  const std::string longest(63, 'x');
  for (const std::string& key : {std::string{}, std::string{"a"}, std::string{"a\0", 2}, longest}) {
    system.tell(names["greeter"], Greet{std::string_view{key}});
    expect_all_handled(system);
    EXPECT_EQ(system.ask(names[key], Bump{}).get(), 8);
    EXPECT_EQ(system.ask(names[key], Identify{}).get(), Text<100>{key});
  }
  EXPECT_THAT([&] { system.tell(names[longest + 'x'], Bump{}); },
              ThrowsMessage<InvalidArgument>(HasSubstr("longer than 63 bytes")));
}

TEST_P(Keys, AFullGroupRefusesNewKeysUntilOneEnds) {
  System system{options()};
  const auto sessions = system.keyed<Session>(2);
  EXPECT_EQ(system.ask_many(std::vector{sessions[1], sessions[2]}, std::vector<Bump>(2)).get(),
            (std::vector<std::int64_t>{1, 1}));
  EXPECT_THAT(
      [&] { system.ask(sessions[3], Bump{}).get(); },
      Throws<Undeliverable>(Property(&Undeliverable::reason, DeadLetterReason::out_of_memory)));
  EXPECT_THAT([&] { system.wait_idle(); }, ThrowsMessage<OutOfMemory>(HasSubstr("keyed group")));
  system.tell(sessions[1], Quit{});
  system.wait_idle();
  EXPECT_EQ(system.ask(sessions[3], Bump{}).get(), 1);
}

TEST_P(Keys, AnIdleActorExpiresNoSoonerThanItsLastMessageAllows) {
  constexpr auto limit = 150ms;
  System system{options()};
  Inbox<Ended> endings{system};
  const auto sessions = system.keyed<Session>(2000, {}, {.expire_after = limit});
  for (std::uint64_t key = 0; key < 2000; ++key) system.tell(sessions[key], Bump{});
  system.tell(sessions[0], Bump{});
  system.monitor(sessions[0], endings.recipient());
  std::this_thread::sleep_for(limit / 3);
  const auto last_message = std::chrono::steady_clock::now();
  const bool survived = system.ask(sessions[0], Bump{}).get() == 3;

  const auto ended = endings.receive(patience);
  ASSERT_TRUE(ended);
  EXPECT_EQ(ended->cause, EndCause::expired);
  EXPECT_TRUE(!survived || std::chrono::steady_clock::now() - last_message >= limit - 1ms);
  EXPECT_TRUE(eventually([&] { return system.states(sessions).empty(); }));
  EXPECT_EQ(system.ask(sessions[0], Bump{}).get(), 1);
}

RINGLET_SUITE(Supervising, cpu, cuda, cpu_tiny, cuda_tiny);

auto fails_with(std::int32_t code, const char* text) {
  return Throws<ActorFailed>(
      testing::AllOf(Property(&ActorFailed::code, code), Property(&ActorFailed::text, text)));
}

TEST_P(Supervising, TheAskerGetsTheErrorAndTheActorResumes) {
  const LogCapture log;
  System system{options()};
  const auto actor = system.spawn<Mortal>(3)[2];
  EXPECT_THAT([&] { system.ask(actor, Break{-7}).get(); }, fails_with(-7, "broken on request"));
  EXPECT_THAT([&] { system.ask(actor, BreakLater{}).get(); }, fails_with(5, "a promise\nbroken"));
  EXPECT_THAT(
      [&] {
        system.ask_many(actor, std::vector<Break>{{1}, {2}}).get();
      },
      fails_with(1, "broken on request"));
  EXPECT_EQ(system.ask(actor, Bump{}).get(), 3001);
  expect_all_handled(system);
  ASSERT_EQ(log.lines().size(), 4U);
  EXPECT_EQ(log.lines()[1], "warning test::Mortal[2] failed with code 5: a promise\\x0abroken\n");
}

TEST_P(Supervising, ARestartReturnsToTheActorsOwnInitialStateUpToTheLimit) {
  System system{options()};
  Inbox<Report> reports{system};
  Inbox<Ended> endings{system};
  Supervision policy = quietly(OnFailure::restart);
  policy.max_restarts = 2;
  policy.restart_window = forever;
  const std::vector<Mortal> states{{1}, {2, reports.recipient()}};
  const auto pool = system.pool<Mortal>(1, {}, policy);
  const auto check = [&](Ref<Mortal> actor) {
    system.monitor(actor, endings.recipient());
    system.tell(actor, Break{1});
    system.tell(actor, Bump{});
    system.tell(actor, Break{2});
    system.tell(actor, Break{3});
    expect_all_handled(system);
    EXPECT_THAT(all_of(reports), ElementsAre(started(2), stopped(1002), started(2), stopped(1003),
                                             started(2), stopped(1002)));
    const auto ended = all_of(endings);
    ASSERT_EQ(ended.size(), 1U);
    EXPECT_EQ(ended[0].actor, AnyRef{actor});
    EXPECT_EQ(ended[0].cause, EndCause::failed);
    EXPECT_EQ(ended[0].failure.code, 3);
  };
  check(system.spawn<Mortal>(states, policy)[1]);
  check(system.spawn(pool, states[1]).get());
}

TEST_P(Supervising, TheLimitCountsOnlyRestartsInOneWindow) {
  System system{options()};
  Supervision policy = quietly(OnFailure::restart);
  policy.max_restarts = 1;
  policy.restart_window = 1ms;
  const auto actor = system.spawn<Mortal>(1, {}, policy)[0];
  for (int i = 0; i < 4; ++i) {
    system.tell(actor, Break{});
    ASSERT_EQ(system.ask(actor, Bump{}).get(), 1);
    std::this_thread::sleep_for(3ms);
  }
}

TEST_P(Supervising, AFailureEscalatesThroughTheParentAndItsSupervisorToTheHost) {
  const LogCapture log;
  System system{options()};
  Inbox<Ended> endings{system};
  const auto top = system.spawn<Mortal>(1, {}, quietly(OnFailure::escalate))[0];
  Supervision upwards = quietly(OnFailure::restart);
  upwards.max_restarts = 0;
  upwards.escalate_at_limit = true;
  upwards.supervisor = top;
  const auto parent = system.spawn<Parent>(1, {}, upwards)[0];
  const auto pool = system.pool<Mortal>(1, {}, quietly(OnFailure::escalate));
  const auto child = system.ask(parent, Beget{pool, {}}).get();
  system.monitor(top, endings.recipient());
  system.monitor(parent, endings.recipient());
  system.wait_idle();

  system.tell(child, Break{66});
  EXPECT_THAT([&] { system.wait_idle(); }, fails_with(66, "broken on request"));
  expect_all_handled(system);
  const auto ended = all_of(endings);
  ASSERT_EQ(ended.size(), 2U);
  for (const Ended& each : ended) EXPECT_EQ(each.failure.code, 66);
  EXPECT_THAT(log.lines(), ElementsAre(HasSubstr("no living supervisor")));
}

TEST_P(Supervising, AnActorThatFailsToStartIsNotRestarted) {
  System system{options()};
  Inbox<Report> reports{system};
  const auto actor = system.spawn<Mortal>(1, {Mortal::stillborn, reports.recipient()},
                                          quietly(OnFailure::restart))[0];
  EXPECT_THAT([&] { system.ask(actor, Bump{}).get(); }, finds_no_receiver);
  system.wait_idle();
  EXPECT_THAT(all_of(reports), ElementsAre(started(-13), stopped(-13)));
}

TEST_P(Supervising, AMonitorHearsOnceUnlessItWasWithdrawn) {
  System system{options()};
  const auto actors = system.spawn<Mortal>(2);
  const auto watchers = system.spawn<Parent>(3);
  system.tell(watchers[0], Watch{actors[0]});
  system.tell(watchers[1], Watch{actors[1], true});
  system.wait_idle();
  system.tell(watchers[2], Watch{actors[0]});
  expect_all_handled(system);
  const auto states = system.states(watchers);
  EXPECT_EQ(states[0].endings, 1U);
  EXPECT_EQ(states[0].last.cause, EndCause::stopped);
  EXPECT_EQ(states[1].endings, 0U);
  EXPECT_EQ(states[2].last.cause, EndCause::absent);
  EXPECT_EQ(states[2].last.actor, AnyRef{actors[0]});
}

TEST_P(Supervising, AMonitorPastTheLimitIsReported) {
  Options few = options();
  few.max_monitors = 2;
  System system{few};
  Inbox<Ended> endings{system};
  const auto actor = system.spawn<Mortal>(1)[0];
  for (int i = 0; i < 3; ++i) system.monitor(actor, endings.recipient());
  system.stop(actor);
  EXPECT_THAT([&] { system.wait_idle(); }, ThrowsMessage<OutOfMemory>(HasSubstr("max_monitors")));
  EXPECT_EQ(all_of(endings).size(), 2U);
}

TEST_P(Supervising, WatchersThatComeAndGoDoNotFillTheMonitors) {
  Options few = options();
  few.max_monitors = 20;
  System system{few};
  const auto actor = system.spawn<Mortal>(1)[0];
  const auto pool = system.pool<Admirer>(2);
  system.tell(system.spawn(pool).get(), Watch{actor});
  for (int i = 0; i < 100; ++i) {
    const auto admirer = system.spawn(pool).get();
    system.tell(admirer, Watch{actor});
    system.stop(admirer);
    system.wait_idle();
  }
  EXPECT_EQ(system.dead_letters().total(), 0U);
  system.stop(actor);
  system.wait_idle();
  EXPECT_THAT(system.states(pool), IsEmpty());
}

TEST_P(Supervising, DeadLettersAreReceivedWithTheirReason) {
  System system{options()};
  Inbox<DeadLetter> letters{system};
  system.report_dead_letters(letters.recipient());
  const auto actor = system.spawn<Mortal>(1)[0];
  system.stop(actor);
  system.tell(actor, Break{});
  system.wait_idle();
  auto seen = all_of(letters);
  ASSERT_EQ(seen.size(), 1U);
  EXPECT_EQ(seen[0].receiver, AnyRef{actor});
  EXPECT_EQ(seen[0].reason, DeadLetterReason::no_receiver);
  EXPECT_EQ(seen[0].message, 2);

  Inbox<Report> narrow{system, {.capacity = 1}};
  system.spawn<Mortal>(4, {0, narrow.recipient()});
  const auto sessions = system.keyed<Session>(1);
  system.tell_many(std::vector{sessions[1], sessions[2]}, std::vector<Bump>(2));
  EXPECT_THROW(system.wait_idle(), OutOfMemory);
  std::map<DeadLetterReason, std::uint64_t> counts;
  for (const DeadLetter& letter : all_of(letters)) counts[letter.reason] += letter.count;
  EXPECT_EQ(counts, (decltype(counts){{DeadLetterReason::out_of_memory, 1},
                                      {DeadLetterReason::inbox_full, 3}}));
}

TEST_P(Supervising, AFullReceiverOfDeadLettersDoesNotFeedItself) {
  System system{options()};
  Inbox<DeadLetter> letters{system, {.capacity = 1, .policy = InboxPolicy::drop_oldest}};
  system.report_dead_letters(letters.recipient());
  const auto actor = system.spawn<Mortal>(1)[0];
  system.stop(actor);
  system.tell_many(actor, std::vector<Bump>(5));
  EXPECT_TRUE(system.wait_idle(patience));
  EXPECT_EQ(system.dead_letters().inbox_full, 4U);
  EXPECT_THROW(system.report_dead_letters(system.topic<DeadLetter>().recipient()), InvalidArgument);
}

TEST_P(Supervising, AHandlersLogLinesArriveUnaskedAndStayText) {
  const LogCapture log;
  System system{options()};
  system.tell(system.spawn<Mortal>(2, {-5})[1], Speak{3.14159});
  ASSERT_TRUE(eventually([&] { return log.lines().size() == 3; }));
  EXPECT_THAT(log.lines(),
              ElementsAre("info test::Mortal[1]: it has -5 and 3.14: true\n",
                          "error test::Mortal[1]: braces {} stay, and so does\\x0athis\n",
                          HasSubstr("{} {} [the format is wrong")));
}

}  // namespace
}  // namespace test

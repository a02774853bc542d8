// Failures, monitors, reports of dead letters, and the log.
#include <map>
#include <thread>

#include "model/mortals.hpp"
#include "support/log_capture.hpp"

namespace test {
namespace {

using namespace ringlet;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Property;
using testing::Throws;

RINGLET_LINKED_SUITE(Supervising, cpu, cuda, cpu_tiny, cuda_tiny);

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

TEST_P(Supervising, AFailureHasItsLastTextAsItWasThenAndCutBetweenCharacters) {
  const LogCapture log;
  System system{options()};
  const auto actor = system.spawn<Grumbler>(1)[0];
  const std::string most(59, 'a');
  const std::pair<std::string, std::string> cases[] = {{"", ""},
                                                       {"short", "short"},
                                                       {most, most},
                                                       {most + "b", most},
                                                       {most + std::string(41, 'b'), most},
                                                       {most.substr(1) + "é", most.substr(1)}};
  for (const auto& each : cases) {
    EXPECT_THAT([&] { system.ask(actor, Complain{std::string_view{each.first}}).get(); },
                fails_with(2, each.second.c_str()));
  }
}

TEST_P(Supervising, WhatAHandlerHasSentBeforeItFailsArrivesInOrder) {
  const LogCapture log;
  System system{options()};
  Inbox<std::int64_t> heard{system};
  const auto actor = system.spawn<Grumbler>(1, {heard.recipient()})[0];
  std::vector<Bump> bumps(100);
  for (std::size_t i = 0; i < bumps.size(); ++i) bumps[i].by = static_cast<std::int64_t>(i);
  system.tell_many(actor, bumps);
  for (const Bump bump : bumps) ASSERT_EQ(heard.receive(patience), bump.by);
  expect_all_handled(system);
  EXPECT_EQ(log.lines().size(), 10U);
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
  const std::array others{Inbox<Ended>{system}, Inbox<Ended>{system}};
  for (int i = 0; i < 2; ++i) system.monitor(actor, endings.recipient());
  for (const Inbox<Ended>& other : others) system.monitor(actor, other.recipient());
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
  EXPECT_EQ(seen[0].message_index, 2);

  Inbox<Report> narrow{system, {.capacity = 1, .policy = ringlet::InboxPolicy::drop_newest}};
  system.spawn<Mortal>(4, {0, narrow.recipient()});
  const auto sessions = system.keyed<Session>(1, on_last(system));
  system.tell_many(std::vector{sessions[1], sessions[2]}, std::vector<Bump>(2));
  system.wait_idle();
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

TEST_P(Supervising, TheLogNamesAKeyedActorByItsKey) {
  const LogCapture log;
  System system{options()};
  system.tell(system.keyed<Session>(4)[4711], Speak{});
  system.wait_idle();
  system.tell(system.keyed<Named>(4, {}, {.supervision = {.on_failure = OnFailure::stop}})["a\nb"],
              Break{});
  system.wait_idle();
  EXPECT_THAT(log.lines(),
              ElementsAre("info test::Session[4711]: here\n",
                          "warning test::Named[a\\x0ab] failed with code 1: broken\n"));
}

}  // namespace
}  // namespace test

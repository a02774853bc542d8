// A loss reaches the user without their asking, once.
#include <latch>
#include <ringlet/testing.hpp>
#include <thread>

#include "losses/common.hpp"

namespace test {
namespace {

RINGLET_LINKED_SUITE(Losses, cpu, cuda);

ringlet::Keyed<Account> overfill_accounts(System& system) {
  const auto accounts = system.keyed<Account>(1000, on_last(system));
  for (std::uint64_t key = 0; key < 5000; ++key) system.tell(accounts[key], Deposit{1});
  return accounts;
}

auto throws_lost_deposits() {
  return ThrowsMessage<OutOfMemory>(mentions("4000 losers::Deposit messages",
                                             "keyed group of losers::Account", "capacity of 1000"));
}

TEST_P(Losses, EachCallThatVouchesThrowsThemOnce) {
  const ScratchFolder folder;
  const std::filesystem::path file = folder.path() / "checkpoint";
  const LogCapture log;
  System system{options()};
  using Vouch = std::function<void(ringlet::Keyed<Account>)>;
  const std::vector<Vouch> calls{
      [&](auto /*accounts*/) { system.wait_idle(); },
      [&](auto accounts) { EXPECT_THAT(system.states(accounts), SizeIs(1000)); },
      [&](auto accounts) { system.when_quiet(system.phase(accounts)).get(); },
      [&](auto /*accounts*/) {
        EXPECT_TRUE(eventually([&] { return system.health().lost == 16000; }));
        EXPECT_FALSE(exists(file));
        system.checkpoint(file);
      }};
  for (const Vouch& vouch : calls) {
    const auto accounts = overfill_accounts(system);
    EXPECT_THAT([&] { vouch(accounts); }, throws_lost_deposits());
    vouch(accounts);
  }
  EXPECT_TRUE(exists(file));
  EXPECT_THAT(log.lines(), Contains(mentions("error", "losers::Deposit", "were lost")));
  EXPECT_FALSE(system.shutdown());
}

TEST_P(Losses, WhenQuietHearsOfThoseOfTheLeaseThatIsRunning) {
  const LogCapture log;
  System system{options()};
  const auto accounts = system.keyed<Account>(4, on_last(system));
  const ringlet::Phase phase = system.phase(accounts);
  for (std::uint64_t key = 0; key < 4; ++key) system.tell(accounts[key], Deposit{1});
  system.when_quiet(phase).get();
  for (int round = 0; round < 20; ++round) {
    system.tell(accounts[99], Deposit{1});
    EXPECT_THROW(system.when_quiet(phase).get(), OutOfMemory) << round;
    system.when_quiet(phase).get();
  }
}

TEST_P(Losses, AReductionHearsOfThoseOfTheLeaseThatIsRunning) {
  const LogCapture log;
  System system{options()};
  const auto accounts = system.keyed<Account>(4, on_last(system));
  const auto total = [&] {
    return system.reduce(accounts, Deposit{0}, ringlet::Reduce::sum).get();
  };
  for (std::uint64_t key = 0; key < 4; ++key) system.tell(accounts[key], Deposit{1});
  for (int round = 0; round < 20; ++round) {
    EXPECT_EQ(total(), 4);
    system.tell(accounts[99], Deposit{1});
    EXPECT_THROW(total(), OutOfMemory) << round;
  }
}

TEST_P(Losses, HealthShowsThemUntilTheyAreThrownAndCountsThemForGood) {
  const LogCapture log;
  System system{options()};
  EXPECT_EQ(system.health().lost, 0U);
  overfill_accounts(system);
  ASSERT_TRUE(eventually([&] { return system.health().lost == 4000; }));
  EXPECT_EQ(system.health().condition, Condition::degraded);
  EXPECT_THROW(system.wait_idle(), OutOfMemory);
  EXPECT_EQ(system.health().condition, Condition::running);
  EXPECT_THAT(system.health().problem, HasSubstr("capacity of 1000"));
}

TEST_P(Losses, WhoeverTakesDeadLettersHasChosenToHandleThemUntilTheirInboxIsGone) {
  const LogCapture log;
  System system{options()};
  {
    ringlet::Inbox<ringlet::DeadLetter> dead{system};
    system.report_dead_letters(dead.recipient());
    overfill_accounts(system);
    system.wait_idle();
    std::uint64_t told = 0;
    for (const ringlet::DeadLetter& each : all_of(dead)) told += each.count;
    EXPECT_EQ(told, 4000U);
    EXPECT_EQ(system.health().lost, 0U);
  }
  overfill_accounts(system);
  EXPECT_THAT([&] { system.wait_idle(); }, throws_lost_deposits());
}

TEST_P(Losses, TheyAreThrownAgainOnceTheActorThatTookDeadLettersIsGone) {
  const LogCapture log;
  System system{options()};
  const auto pool = system.pool<Registrar>(2);
  const auto appoint = [&] {
    const ringlet::Ref<Registrar> registrar = system.spawn(pool).get();
    system.report_dead_letters(registrar);
    overfill_accounts(system);
    EXPECT_NO_THROW(system.wait_idle());
    return registrar;
  };

  system.stop(appoint());
  system.wait_idle();
  overfill_accounts(system);
  EXPECT_THAT([&] { system.wait_idle(); },
              ThrowsMessage<ringlet::Error>(mentions("Registrar", "report_dead_letters")));
  overfill_accounts(system);
  EXPECT_THAT([&] { system.wait_idle(); }, throws_lost_deposits());

  appoint();
  system.stop(pool);
  overfill_accounts(system);
  EXPECT_THAT([&] { system.wait_idle(); }, throws_lost_deposits());
}

TEST_P(Losses, AHostSpawnThatNobodyTestsIsOneOnAnyThread) {
  const LogCapture log;
  System system{options()};
  const auto pool = system.pool<Task>(1, on_last(system));
  ASSERT_TRUE(system.spawn(pool).get());
  const auto expect_lost = [&](const char* how) {
    EXPECT_THAT([&] { system.wait_idle(); }, ThrowsMessage<OutOfMemory>(HasSubstr("1 spawn")))
        << how;
  };

  std::jthread{[&] { system.spawn(pool).get(); }}.join();
  expect_lost("on a thread that has ended");
  system.spawn(pool).then([](ringlet::Future<ringlet::Ref<Task>> child) { child.get(); });
  expect_lost("in a callback");
  {
    const auto unread = system.spawn(pool);
    system.wait_idle();
  }
  expect_lost("dropped after the answer");
  system.pause();
  static_cast<void>(system.spawn(pool));
  system.resume();
  expect_lost("dropped before the answer");

  std::jthread{[&] { EXPECT_FALSE(system.spawn(pool).get()); }}.join();
  EXPECT_NO_THROW(system.wait_idle());
}

TEST_P(Losses, AShutdownReportsTheUntestedSpawnOfAThreadThatLivesOn) {
  const LogCapture log;
  for (const bool tests_it : {false, true}) {
    System system{options()};
    const auto pool = system.pool<Task>(1, on_last(system));
    ASSERT_TRUE(system.spawn(pool).get());
    std::latch has_spawned{1};
    std::latch may_end{1};
    const std::jthread spawner{[&] {
      const ringlet::Ref<Task> child = system.spawn(pool).get();
      if (tests_it) {
        EXPECT_FALSE(child);
      }
      has_spawned.count_down();
      may_end.wait();
    }};
    has_spawned.wait();
    EXPECT_EQ(system.shutdown(), tests_it);
    may_end.count_down();
  }
}

TEST(HostSpawns, EachSystemReportsOnlyItsOwnUntestedRefs) {
  const LogCapture log;
  ringlet::Simulation first;
  ringlet::Simulation second;
  const auto first_pool = first.pool<Task>(1);
  const auto second_pool = second.pool<Task>(1);
  ASSERT_TRUE(first.spawn(first_pool).get());
  ASSERT_TRUE(second.spawn(second_pool).get());

  const ringlet::Ref<Task> left = first.spawn(first_pool).get();
  const ringlet::Ref<Task> right = second.spawn(second_pool).get();
  EXPECT_FALSE(left || right);
  EXPECT_NO_THROW(first.wait_idle());
  EXPECT_NO_THROW(second.wait_idle());

  first.spawn(first_pool).get();
  second.spawn(second_pool).get();
  second.spawn(second_pool).get();
  EXPECT_THAT([&] { first.wait_idle(); }, ThrowsMessage<OutOfMemory>(HasSubstr("1 spawn")));
  EXPECT_THAT([&] { second.wait_idle(); }, ThrowsMessage<OutOfMemory>(HasSubstr("2 spawn")));
}

TEST(HostSpawns, ASimulatedHandlersNullRefIsNotTheUsers) {
  const LogCapture log;
  ringlet::Simulation system;
  const auto pool = system.pool<Task>(1);
  const ringlet::Ref<Task> task = system.spawn(pool).get();

  EXPECT_FALSE(system.spawn(pool).get());
  system.tell(task, Bud{});
  EXPECT_THROW(system.wait_idle(), OutOfMemory);
  EXPECT_EQ(system.health().lost, 1U) << "only the handler left its Ref untested";

  system.spawn(pool).get();
  EXPECT_TRUE(system.ask(task, Spawn{Style::test_it}).get());
  EXPECT_THROW(system.wait_idle(), OutOfMemory);
  EXPECT_EQ(system.health().lost, 2U) << "only the user left theirs untested";
}

TEST_P(Losses, ABadViewByAnyMemberFailsItsTeamOnce) {
  const LogCapture log;
  System system{options()};
  const auto check = [&](auto reader) {
    const auto buffer = system.upload(std::vector{1, 2});
    EXPECT_EQ(system.ask(reader, Sum{buffer}).get(), 2U);
    system.release(buffer);
    const std::uint64_t before = system.health().lost;
    EXPECT_THROW(system.ask(reader, Sum{buffer}).get(), ringlet::ActorFailed);
    EXPECT_THAT([&] { system.wait_idle(); },
                ThrowsMessage<ringlet::InvalidArgument>(HasSubstr("released")));
    EXPECT_EQ(system.health().lost, before + 1);
  };
  check(system.spawn<WarpReader>(1, ringlet::Placement::on(0))[0]);
  check(system.spawn<BlockReader>(1, ringlet::Placement::on(0))[0]);
}

TEST_P(Losses, AFullPoolIsOneUnlessTheNullRefIsChecked) {
  const LogCapture log;
  System system{options()};
  const auto pool = system.pool<Task>(1, on_last(system));
  const ringlet::Ref<Task> task = system.spawn(pool).get();
  EXPECT_TRUE(system.ask(task, Spawn{Style::test_it}).get());
  EXPECT_TRUE(system.ask(task, Spawn{Style::compare_it}).get());
  EXPECT_FALSE(system.spawn(pool).get());
  expect_all_handled(system);

  const auto lost = [](const char* what) {
    return ThrowsMessage<OutOfMemory>(mentions(what, "pool of losers::Task", "capacity of 1"));
  };
  system.tell(task, Spawn{Style::ignore_it});
  EXPECT_THAT([&] { system.wait_idle(); }, lost("1 spawn"));
  system.tell(task, Spawn{Style::tell_it});
  EXPECT_THAT([&] { system.wait_idle(); }, lost("1 losers::Deposit message"));
  spawn_tasks(system, pool, 3);
  EXPECT_THAT([&] { system.wait_idle(); }, lost("3 spawns"));
}

TEST_P(Losses, AFullTopicIsOne) {
  const LogCapture log;
  System system{options()};
  system.broadcast(system.spawn<Clerk>(10), Join{system.topic<Deposit>(4)});
  EXPECT_THAT([&] { system.wait_idle(); },
              ThrowsMessage<OutOfMemory>(
                  mentions("6 subscriptions", "topic of losers::Deposit", "capacity of 4")));
}

TEST_P(Losses, ALongKeyIsOneAndNeverNamesAnotherKeysActor) {
  const LogCapture log;
  System system{options()};
  const auto named = system.keyed<Named>(10);
  const auto clerk = system.spawn<Clerk>(1)[0];
  const std::string longest(63, 'k');
  const std::string longer = longest + "1";
  for (const bool through_text_key : {false, true}) {
    system.tell(clerk, ToKey{named, std::string_view{longest}, through_text_key});
    system.tell(clerk, ToKey{named, std::string_view{longer}, through_text_key});
    EXPECT_THAT([&] { system.wait_idle(); }, ThrowsMessage<ringlet::InvalidArgument>(mentions(
                                                 "losers::Deposit", "losers::Named", "63 bytes")));
  }
  EXPECT_THAT(system.states(named), testing::ElementsAre(testing::Field(&Named::balance, 2)));
  EXPECT_FALSE(named[ringlet::TextKey{longer}]);
  EXPECT_FALSE(named[ringlet::Text<4>{"grain"}]);
  EXPECT_FALSE(named[ringlet::TextKey{ringlet::Text<4>{"grain"}}]);
  EXPECT_EQ(named[ringlet::Text<5>{"grain"}], named["grain"]);
  EXPECT_EQ(ringlet::Text<4>{"grain"}, "grai");
}

TEST_P(Losses, OtherDeadLettersAreLoggedByReasonAndTypeAndAreNone) {
  const LogCapture log;
  System system{options()};
  const auto task = system.spawn<Task>(1)[0];
  const auto gone = ringlet::Inbox<Pass>{system}.recipient();
  system.tell(task, Close{});
  system.tell(task, Deposit{1});
  system.tell(system.spawn<Clerk>(1, {gone})[0], Pass{});
  EXPECT_TRUE(system.shutdown());
  EXPECT_THAT(log.lines(),
              testing::UnorderedElementsAre(
                  mentions("warning 1 losers::Deposit message", "losers::Task", "no_receiver"),
                  mentions("warning 1 message", "inbox for losers::Pass", "no_receiver")));
}

TEST_P(Losses, AFloodOfFailuresTakesAFewLinesThatCountThemAll) {
  const LogCapture log;
  {
    System system{options()};
    system.broadcast(system.spawn<Clerk>(20'000), Fail{});
  }
  long counted = 0;
  for (const std::string& line : log.lines()) {
    const std::size_t others = line.find("(and ");
    counted += 1 + (others == std::string::npos ? 0 : std::stol(line.substr(others + 5)));
  }
  EXPECT_EQ(counted, 20'000);
  EXPECT_LT(log.lines().size(), 30U);
}

}  // namespace
}  // namespace test

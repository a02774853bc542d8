// Idleness, parking, pausing and shutdown.
#include <atomic>
#include <future>
#include <random>
#include <set>
#include <thread>

#include "actors/basics.hpp"
#include "actors/promises.hpp"
#include "mailbox/mailbox.hpp"
#include "support/backends.hpp"

namespace test {
namespace {

using ringlet::Shutdown;
using ringlet::System;

RINGLET_LINKED_SUITE(Idleness, cpu, cuda, cpu_tiny, cuda_tiny);
RINGLET_LINKED_SUITE(Pausing, cpu, cuda);
RINGLET_LINKED_SUITE(Shutdowns, cpu, cuda, cpu_tiny, cuda_tiny);
RINGLET_LINKED_SUITE(StuckHandlers, cpu, cuda);

constexpr Token endless{Stamp::of(0, 1), 0xFFFFFFFF, {}};

TEST_P(Idleness, IsNotSeenWhileOneTokenCrossesBetweenActorsAndServices) {
  System system{options()};
  const auto relays = system.spawn<Relay>(17);
  const auto counter = system.spawn<Counter>(1)[0];
  std::atomic<std::uint32_t> crossings = 0;
  ringlet::Recipient<Stamp> service;
  service = system.serve<Stamp>([&](Stamp stamp) {
    system.ask(counter, Total{}).then([&, stamp](ringlet::Future<std::int64_t> /*ended*/) {
      ++crossings;
      if (stamp.sequence > 1)
        system.tell(relays[0], Token{Stamp::of(0, stamp.sequence - 1), 9, service});
    });
  });
  for (std::uint32_t round = 1; round <= 40; ++round) {
    system.tell(relays[0], Token{Stamp::of(0, 5), 9, service});
    expect_all_handled(system);
    ASSERT_EQ(crossings, round * 5);
  }
}

TEST_P(Idleness, WaitingForItTimesOutUnderEndlessLoad) {
  System system{options()};
  EXPECT_TRUE(system.wait_idle(0s));
  system.tell(system.spawn<Relay>(3)[0], endless);
  EXPECT_FALSE(system.wait_idle(30ms));
  system.shutdown(Shutdown::cancel);
}

TEST_P(Idleness, NoWakeUpIsLostAroundParking) {
  ringlet::Options eager = options();
  eager.lease = 20us;
  eager.park_after = 0s;
  System system{eager};
  const auto counters = system.spawn<Counter>(2);
  on_threads(2, [&](unsigned thread) {
    std::minstd_rand random{thread + 1};
    for (int i = 1; i <= 1000; ++i) {
      const auto until =
          std::chrono::steady_clock::now() + std::chrono::microseconds{random() % 400};
      while (std::chrono::steady_clock::now() < until) std::this_thread::yield();
      system.tell(counters[thread], Add{1});
      ASSERT_EQ(system.ask(counters[thread], Total{}).get(), i);
    }
  });
}

TEST_P(Idleness, AParkedSystemWakesNoThread) {
  System system{options()};
  ringlet::Inbox<Stamp> inbox{system};
  const auto clerk = system.spawn<Clerk>(1)[0];
  std::promise<ringlet::Future<int>> answer;
  system.ask(clerk, Hold{}).then([&](ringlet::Future<int> ended) {
    answer.set_value(std::move(ended));
  });
  auto reader = std::async(std::launch::async, [&] { return inbox.receive(patience); });

  EXPECT_TRUE(eventually(process_sleeps));

  system.tell(system.spawn<Relay>(1)[0], Emit{inbox.recipient(), 1});
  system.tell(clerk, Release{4});
  EXPECT_TRUE(reader.get());
  EXPECT_EQ(answer.get_future().get().get(), 4);
}

TEST_P(Pausing, StopsHandlersAndLosesNothing) {
  System system{options()};
  const auto relays = system.spawn<Relay>(1);
  const auto counter = system.spawn<Counter>(1)[0];
  system.tell(relays[0], endless);
  system.pause();
  const std::uint64_t visits = system.states(relays)[0].visits;
  system.tell(counter, Add{2});
  auto total = system.ask(counter, Total{});
  EXPECT_FALSE(total.wait_for(30ms));
  EXPECT_EQ(system.states(relays)[0].visits, visits);

  system.resume();
  EXPECT_EQ(total.get(), 2);
  EXPECT_TRUE(eventually([&] { return system.states(relays)[0].visits > visits; }));
  system.shutdown(Shutdown::cancel);
  EXPECT_EQ(system.dead_letters().total(), 1U);
}

TEST_P(Pausing, AFullLaneTimesOutAndSaysWhatIsFull) {
  ringlet::Options small = options();
  small.lane_bytes = 1024;
  small.tell_timeout = 20ms;
  System system{small};
  const auto counters = system.spawn<Counter>(2);
  system.pause();
  for (int i = 0; i < 10; ++i) ASSERT_TRUE(system.try_tell(counters[0], Add{1}));
  try {
    system.tell_many(counters[0], std::vector(100, Add{1}));
    FAIL() << "all of it fitted";
  } catch (const ringlet::MailboxFull& full) {
    EXPECT_EQ(full.accepted(), 54U);
  }
  const auto full = ThrowsMessage<ringlet::MailboxFull>(
      HasSubstr("lane of 1024 bytes is full, because the system is paused"));
  EXPECT_FALSE(system.try_tell(counters[0], Add{1}));
  EXPECT_THAT([&] { system.tell(counters[0], Add{1}); }, full);
  EXPECT_THAT([&] { system.broadcast(counters, Add{1}); }, full);
  EXPECT_THAT([&] { system.ask(counters[0], Total{}).get(); }, full);

  system.resume();
  expect_all_handled(system);
  EXPECT_EQ(system.states(counters)[0].total, 64);
  EXPECT_EQ(system.states(counters)[1].total, 0);
}

TEST_P(Shutdowns, DrainingHandlesEverythingEvenWhenPaused) {
  System system{options()};
  const auto relays = system.spawn<Relay>(5);
  const auto counters = system.spawn<Counter>(1);
  const ringlet::Recipient<Stamp> service =
      system.serve<Stamp>([&](Stamp /*stamp*/) { system.tell(counters[0], Add{1}); });
  system.pause();
  system.broadcast(relays, Token{Stamp::of(0, 1), 1000, service});
  EXPECT_TRUE(system.shutdown());
  EXPECT_EQ(system.states(counters)[0].total, 5);
  EXPECT_EQ(system.dead_letters().total(), 0U);

  EXPECT_THROW(system.tell(counters[0], Add{1}), ringlet::Closed);
  EXPECT_THROW(system.ask(counters[0], Total{}).get(), ringlet::Closed);
  EXPECT_THROW(system.spawn<Counter>(1), ringlet::Closed);
  EXPECT_TRUE(system.shutdown());
}

TEST_P(Shutdowns, DrainingCancelsWhatOutlastsTheTimeout) {
  System system{options()};
  system.broadcast(system.spawn<Relay>(33), endless);
  EXPECT_FALSE(system.shutdown(Shutdown::drain, 20ms));
  EXPECT_EQ(system.dead_letters().cancelled, 33U);
}

TEST_P(Shutdowns, CancellingCountsWhatWasQueuedAndEndsEveryFuture) {
  System system{options()};
  const auto counters = system.spawn<Counter>(10);
  const auto clerks = system.spawn<Clerk>(2);
  auto held = system.ask(clerks[0], Hold{});
  bool called = false;
  system.ask(clerks[1], Hold{}).then([&](ringlet::Future<int> ended) {
    EXPECT_THROW(ended.get(), ringlet::Closed);
    called = true;
  });
  system.wait_idle();
  system.pause();
  system.broadcast(counters, Add{1});
  auto queued = system.ask(counters[0], Total{});
  auto queued_promise = system.ask(clerks[0], Hold{});

  EXPECT_FALSE(system.shutdown(Shutdown::cancel));
  EXPECT_TRUE(called);
  EXPECT_EQ(system.dead_letters().cancelled, 12U);
  EXPECT_EQ(system.states(counters)[0].total, 0);
  EXPECT_THROW(held.get(0s), ringlet::Closed);
  EXPECT_THROW(queued.get(0s), ringlet::Undeliverable);
  EXPECT_THROW(queued_promise.get(0s), ringlet::Undeliverable);
}

TEST_P(Shutdowns, ASendThatRacesWithItIsRefusedOrAccountedFor) {
  for (int round = 0; round < 10; ++round) {
    System system{options()};
    const auto counters = system.spawn<Counter>(1);
    std::atomic<std::int64_t> accepted = 0;
    on_threads(4, [&](unsigned thread) {
      if (thread == 0) {
        ASSERT_TRUE(eventually([&] { return accepted > 100; }));
        system.shutdown(round % 2 == 0 ? Shutdown::cancel : Shutdown::drain);
        return;
      }
      EXPECT_THROW(for (;; ++accepted) system.tell(counters[0], Add{1}), ringlet::Closed);
    });
    const auto cancelled = static_cast<std::int64_t>(system.dead_letters().cancelled);
    ASSERT_EQ(system.states(counters)[0].total + cancelled, accepted);
  }
}

TEST_P(Shutdowns, HandlesOutliveTheirSystem) {
  auto system = std::make_unique<System>(options());
  const auto counter = system->spawn<Counter>(1, Counter{3})[0];
  auto answered = system->ask(counter, Total{});
  auto unanswered = system->ask(system->spawn<Clerk>(1)[0], Hold{});
  ringlet::Sender sender = system->sender();
  ringlet::Inbox<Stamp> inbox{*system};
  sender.tell(system->spawn<Relay>(1)[0], Emit{inbox.recipient(), 1});
  system.reset();

  EXPECT_EQ(answered.get(), 3);
  bool called = false;
  std::move(unanswered).then([&](ringlet::Future<int> ended) {
    EXPECT_THROW(ended.get(), ringlet::Closed);
    called = true;
  });
  EXPECT_TRUE(called);
  EXPECT_THROW(sender.tell(counter, Add{1}), ringlet::Closed);
  EXPECT_FALSE(inbox.closed());
  EXPECT_TRUE(inbox.receive(ringlet::forever));
  EXPECT_FALSE(inbox.receive(ringlet::forever));
  EXPECT_TRUE(inbox.closed());
}

TEST_P(Shutdowns, ACallbackMayDestroyTheSystemWhichFirstRunsTheOthers) {
  auto system = std::make_unique<System>(options());
  const auto counter = system->spawn<Counter>(1)[0];
  std::promise<void> all_queued;
  std::promise<int> calls_at_destruction;
  int calls = 0;
  auto first = system->ask(counter, Total{});
  first.wait_for(patience);
  std::move(first).then([&](ringlet::Future<std::int64_t> /*ended*/) {
    all_queued.get_future().wait();
    system.reset();
    calls_at_destruction.set_value(calls);
  });
  for (int i = 0; i < 3; ++i) system->ask(counter, Total{}).then([&](auto /*ended*/) { ++calls; });
  auto result = calls_at_destruction.get_future();
  all_queued.set_value();
  ASSERT_EQ(result.wait_for(patience / 2), std::future_status::ready);
  EXPECT_EQ(result.get(), 3);
}

TEST_P(Shutdowns, AServiceMayEndTheSystemAndNothingIsLeftBehind) {
  for (const bool from_the_service : {false, true}) {
    auto system = std::make_unique<System>(options());
    const std::weak_ptr mailbox = ringlet::detail::mailbox_for(*system, false).weak_from_this();
    std::promise<void> go;
    const auto service = system->serve<int>(
        [&, sender = system->sender(), wait = go.get_future().share()](int /*message*/) {
          wait.wait();
          if (from_the_service) system.reset();
        });
    system->tell(service, 1);
    system->tell(service, 2);
    go.set_value();
    if (!from_the_service) system.reset();
    EXPECT_TRUE(eventually([&] { return mailbox.expired(); }));
  }
}

TEST_P(StuckHandlers, MakeWaitsTimeOutAndThenTheSystemGoesOn) {
  ringlet::Options impatient = options();
  impatient.pause_timeout = 250ms;
  System system{impatient};
  const auto counters = system.spawn<Counter>(1);
  system.tell(counters[0], Stall{1500});
  EXPECT_THROW(system.ask(counters[0], Total{}, 100ms).get(), ringlet::Timeout);
  EXPECT_THAT([&] { system.pause(); }, ThrowsMessage<ringlet::Timeout>(HasSubstr("still running")));
  EXPECT_THROW(system.states(counters), ringlet::Timeout);
  system.tell(counters[0], Add{4});
  EXPECT_EQ(system.ask(counters[0], Total{}).get(), 4);
}

TEST_P(StuckHandlers, AQueueOfSlowOnesIsPausedBetweenAnyTwo) {
  System system{options()};
  const auto counters = system.spawn<Counter>(1);
  system.pause();
  system.tell(counters[0], Total{});
  for (int i = 0; i < 12; ++i) {
    system.tell(counters[0], Add{1});
    system.tell(counters[0], Stall{100});
  }
  system.resume();
  std::set<std::int64_t> seen;
  ASSERT_TRUE(
      eventually([&] { return *seen.insert(states_now(system, counters)[0].total).first == 12; }));
  // Leases that ran whole batches would show the start, one step at most, and the end.
  EXPECT_GE(seen.size(), 5U);
  expect_all_handled(system);
  EXPECT_EQ(system.states(counters)[0].total, 12);
}

TEST_P(StuckHandlers, DoNotHoldUpShutdownOrItsFutures) {
  System system{options()};
  const auto counters = system.spawn<Counter>(1);
  auto stalled = system.ask(counters[0], Stall{2000});
  EXPECT_FALSE(system.shutdown(Shutdown::drain, 200ms));
  EXPECT_THROW(stalled.get(0s), ringlet::Closed);
}

}  // namespace
}  // namespace test

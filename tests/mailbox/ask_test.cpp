// Guarantee 5: every future ends.
#include <atomic>
#include <future>
#include <thread>

#include "actors/basics.hpp"
#include "actors/promises.hpp"
#include "support/backends.hpp"

namespace test {
namespace {

using ringlet::Future;
using ringlet::System;

RINGLET_LINKED_SUITE(Asks, cpu, cuda, cpu_tiny, cuda_tiny);
RINGLET_LINKED_SUITE(Promises, cpu, cuda);

TEST_P(Asks, ManyInFlightEachGetTheirOwnAnswer) {
  System system{options()};
  const auto counters = system.spawn<Counter>(4);
  on_threads(4, [&](unsigned thread) {
    std::vector<Future<std::int64_t>> futures;
    for (int i = 0; i < 10'000; ++i) {
      system.tell(counters[thread], Add{thread + 1});
      futures.push_back(system.ask(counters[thread], Total{}));
    }
    for (std::int64_t count = std::ssize(futures); count > 0; --count, futures.pop_back()) {
      ASSERT_EQ(futures.back().get(), count * (thread + 1));
    }
  });
}

TEST_P(Asks, AnAnswerThatComesLateReachesNoOtherAsk) {
  System system{options()};
  const auto counters = system.spawn<Counter>(std::vector<Counter>{{1}, {2}});
  for (int round = 0; round < 20; ++round) {
    system.pause();
    EXPECT_THROW(system.ask(counters[0], Total{}, 0s).get(), ringlet::Timeout);
    static_cast<void>(system.ask(counters[0], Total{}));
    auto first = system.ask(counters[1], Total{});
    auto second = system.ask(counters[1], Total{});
    system.resume();
    system.wait_idle();
    ASSERT_EQ(first.get() + second.get(), 4);
  }
}

TEST_P(Asks, AFutureSurvivesAShortWaitAndIsSpentByGet) {
  System system{options()};
  const auto counter = system.spawn<Counter>(1, Counter{8})[0];
  system.pause();
  auto total = system.ask(counter, Total{});
  EXPECT_FALSE(total.ready());
  EXPECT_THROW(total.get(1ms), ringlet::Timeout);
  ASSERT_TRUE(total.valid());
  system.resume();
  EXPECT_EQ(total.get(patience), 8);
  EXPECT_FALSE(total.valid());
  EXPECT_THROW(total.get(), ringlet::InvalidArgument);
}

TEST_P(Asks, ARecipientGivesTheAnswerOrOnlyAnAcknowledgement) {
  System system{options()};
  const auto ledger = system.spawn<Ledger>(1)[0];
  const ringlet::Recipient<Audit, Tally> answering = ledger;
  const ringlet::Recipient<Audit> acknowledging = answering;
  system.ask(ledger, Long::of(0, 3)).get();
  system.ask_many(acknowledging, std::vector<Audit>(100)).get();
  EXPECT_EQ(system.ask(answering, Audit{}).get(), (Tally{1, 3}));
  EXPECT_TRUE(system.ask_many(answering, std::vector<Audit>{}).get().empty());
}

TEST_P(Asks, CallbacksRunOnOneThreadAndMayThrowOrAsk) {
  System system{options()};
  const auto counter = system.spawn<Counter>(1, Counter{2})[0];
  std::int64_t sum = 0;
  std::vector<std::thread::id> threads;
  system.ask(counter, Total{}).then([](auto /*ended*/) { throw std::runtime_error{"on purpose"}; });
  for (int i = 0; i < 200; ++i) {
    system.ask(counter, Total{}).then([&](Future<std::int64_t> ended) {
      sum += ended.get() + system.ask(counter, Total{}).get();
      threads.push_back(std::this_thread::get_id());
      EXPECT_THROW(system.wait_idle(), ringlet::InvalidArgument);
    });
  }
  expect_all_handled(system);
  EXPECT_EQ(sum, 800);
  EXPECT_THAT(threads, testing::Each(threads.at(0)));
  EXPECT_NE(threads[0], std::this_thread::get_id());
}

struct Detached {
  struct promise_type {
    static Detached get_return_object() { return {}; }
    static std::suspend_never initial_suspend() { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    static void unhandled_exception() { std::terminate(); }
  };
};

Detached count_up(ringlet::Sender sender, ringlet::Ref<Counter> counter, ringlet::Ref<Clerk> clerk,
                  std::promise<std::int64_t>& result) {
  std::int64_t sum = 0;
  for (int i = 0; i < 100; ++i) {
    sender.tell(counter, Add{1});
    sum += co_await sender.ask(counter, Total{});
  }
  try {
    co_await sender.ask(clerk, Hold{}, 5ms);
  } catch (const ringlet::Timeout&) {
    sum = -sum;
  }
  result.set_value(sum);
}

TEST_P(Asks, CoroutinesAwaitAnswersAndErrors) {
  std::promise<std::int64_t> result;
  System system{options()};
  count_up(system.sender(), system.spawn<Counter>(1)[0], system.spawn<Clerk>(1)[0], result);
  EXPECT_EQ(result.get_future().get(), -5050);
}

struct Owned {
  struct promise_type : Detached::promise_type {
    Owned get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
  };
  std::coroutine_handle<promise_type> handle;
};

Owned await_one(Future<int> future, bool& resumed) {
  co_await future;
  resumed = true;
}

TEST_P(Asks, ASuspendedCoroutineMayBeDestroyed) {
  bool resumed = false;
  System system{options()};
  const auto clerk = system.spawn<Clerk>(1)[0];
  await_one(system.ask(clerk, Hold{}), resumed).handle.destroy();
  system.tell(clerk, Release{1});
  system.wait_idle();
  EXPECT_FALSE(resumed);
}

TEST_P(Asks, TheLongestDurationOfAnyUnitMeansNoTimeout) {
  System system{options()};
  const auto counter = system.spawn<Counter>(1, Counter{8})[0];
  system.tell(counter, Stall{20});
  auto total = system.ask(counter, Total{}, std::chrono::hours::max());
  EXPECT_EQ(total.get(std::chrono::milliseconds::max()), 8);
}

TEST_P(Promises, AreAnsweredLaterAndOnlyOnce) {
  System system{options()};
  const auto clerk = system.spawn<Clerk>(1)[0];
  auto held = system.ask(clerk, Hold{});
  expect_all_handled(system);
  EXPECT_FALSE(held.ready());
  system.tell(clerk, Release{10, 3});
  system.wait_idle();
  EXPECT_EQ(held.get(), 10);
  EXPECT_EQ(system.dead_letters().no_receiver, 2U);
  system.ask(clerk, Acknowledge{}).get();
}

TEST_P(Promises, OfAMessageThatWasToldAreNull) {
  System system{options()};
  const auto clerks = system.spawn<Clerk>(1);
  system.tell(clerks[0], Hold{});
  system.tell(clerks[0], Release{1});
  expect_all_handled(system);
  EXPECT_FALSE(system.states(clerks)[0].held);
}

TEST_P(Promises, ThatAreNeverAnsweredTimeOutEvenOnAParkedSystem) {
  std::promise<bool> timed_out;
  System system{options()};
  const auto clerk = system.spawn<Clerk>(1)[0];
  EXPECT_THAT([&] { system.ask(clerk, Hold{}, 50ms).get(); },
              ThrowsMessage<ringlet::Timeout>(HasSubstr("0.05 s")));
  system.ask(clerk, Hold{}, 100ms).then([&](Future<int> ended) {
    timed_out.set_value(testing::Value([&] { ended.get(); }, testing::Throws<ringlet::Timeout>()));
  });
  EXPECT_TRUE(timed_out.get_future().get());
}

TEST_P(Promises, TravelToOtherActorsServicesAndInboxes) {
  System system{options()};
  const auto clerks = system.spawn<Clerk>(2);
  EXPECT_EQ(system.ask(clerks[0], Delegate{clerks[1], 21}).get(), 42);

  const auto service = system.serve<Question>(
      [&](Question asked) { system.answer(asked.promise, asked.value + 1); });
  EXPECT_EQ(system.ask(clerks[0], Delegate{service, 21}).get(), 22);

  ringlet::Inbox<Question> inbox{system};
  auto pending = system.ask(clerks[0], Delegate{inbox.recipient(), 21});
  system.sender().answer(inbox.receive(patience).value().promise, 5);
  EXPECT_EQ(pending.get(), 5);
  pending = system.ask(clerks[0], Delegate{inbox.recipient(), 21});
  system.refuse(inbox.receive(patience).value().promise, 3, "closed");
  EXPECT_THAT([&] { pending.get(); },
              testing::ThrowsMessage<ringlet::ActorFailed>(testing::HasSubstr("code 3: closed")));
}

TEST_P(Promises, MixWithReturnedAnswersInOneBulkAsk) {
  System system{options()};
  const auto clerks = system.spawn<Clerk>(1);
  const std::vector<ringlet::Recipient<Hold, int>> receivers{
      system.spawn<Prompt>(1)[0], clerks[0], system.serve<Hold>([](Hold /*hold*/) { return 9; })};
  static_cast<void>(system.ask_many(receivers, std::vector<Hold>(3)));
  auto answers = system.ask_many(receivers, std::vector<Hold>(3));
  system.tell(clerks[0], Release{8});
  EXPECT_EQ(answers.get(), (std::vector{7, 8, 9}));
}

}  // namespace
}  // namespace test

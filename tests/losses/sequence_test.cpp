// What comes after what: the host's reads and writes after its sends, and spawns after broadcasts.
#include <latch>
#include <ringlet/detail/wire/spawn_order.hpp>
#include <thread>

#include "losses/common.hpp"

namespace test {
namespace {

RINGLET_LINKED_SUITE(Sequences, cpu, cuda, cpu_tiny, cuda_tiny);

TEST_P(Sequences, StatesComeAfterTheSendsOfThisThreadOfSendersAndOfEndedThreads) {
  System system{options()};
  const auto clerks = system.spawn<Clerk>(7);
  ringlet::Sender sender = system.sender();
  const auto deposit = [&](auto& through) {
    for (std::size_t i = 0; i < 10'000; ++i) through.tell(clerks[i % 7], Deposit{1});
  };
  const auto total = [&] {
    std::int64_t sum = 0;
    for (const Clerk& clerk : system.states(clerks)) sum += clerk.total;
    return sum;
  };
  deposit(system);
  EXPECT_EQ(total(), 10'000);
  deposit(sender);
  EXPECT_EQ(total(), 20'000);
  std::jthread{[&] { deposit(system); }}.join();
  EXPECT_EQ(total(), 30'000);
  expect_all_handled(system);
}

TEST_P(Sequences, StatesComeAfterAnEndedThreadWhoseLaneAnotherHasTaken) {
  System system{options()};
  const auto clerks = system.spawn<Clerk>(2);
  for (int round = 1; round <= 10; ++round) {
    std::jthread{[&] {
      for (int i = 0; i < 2000; ++i) system.tell(clerks[0], Deposit{1});
    }}.join();
    std::latch has_lane{1};
    std::latch may_end{1};
    const std::jthread successor{[&] {
      system.tell(clerks[1], Deposit{1});
      has_lane.count_down();
      may_end.wait();
    }};
    has_lane.wait();
    EXPECT_EQ(system.states(clerks)[0].total, round * 2000);
    may_end.count_down();
  }
}

TEST_P(Sequences, StatesComeAfterWhatWasPublished) {
  System system{options()};
  const auto topic = system.topic<Deposit>(2000);
  const auto clerks = system.spawn<Clerk>(300);
  system.broadcast(clerks, Join{topic});
  system.wait_idle();
  for (int round = 1; round <= 10; ++round) {
    system.publish(topic, Deposit{1});
    ASSERT_THAT(system.states(clerks), testing::Each(testing::Field(&Clerk::total, round)));
  }
}

TEST_P(Sequences, ReadsWritesAndReleasesComeAfterSends) {
  System system{options()};
  const auto clerk = system.spawn<Clerk>(1, ringlet::Placement::on(0))[0];
  for (int round = 0; round < 10; ++round) {
    const auto buffer = system.upload(std::vector{1, 2});
    auto before_write = system.ask(clerk, Sum{buffer});
    system.write(buffer, std::vector{10, 20});
    system.tell(clerk, Sum{buffer});
    EXPECT_EQ(system.read(buffer), (std::vector{11, 21}));
    auto before_release = system.ask(clerk, Sum{buffer});
    system.release(buffer);
    EXPECT_EQ(before_write.get(), 3);
    EXPECT_EQ(before_release.get(), 32);
  }
  expect_all_handled(system);
}

TEST_P(Sequences, APausedSystemAnswersAtOnceAndAViewOfAReleasedBufferIsAnError) {
  const LogCapture log;
  System system{options()};
  const auto clerks = system.spawn<Clerk>(1, ringlet::Placement::on(0));
  const auto buffer = system.upload(std::vector{1, 2});
  system.pause();
  system.tell(clerks[0], Deposit{1});
  auto sum = system.ask(clerks[0], Sum{buffer});
  EXPECT_EQ(system.states(clerks)[0].total, 0);
  EXPECT_EQ(system.read(buffer), (std::vector{1, 2}));
  system.release(buffer);
  system.resume();
  EXPECT_THROW(sum.get(), ringlet::ActorFailed);
  EXPECT_THAT([&] { system.wait_idle(); },
              ThrowsMessage<ringlet::InvalidArgument>(mentions("losers::Clerk", "released")));
  EXPECT_EQ(system.ask(clerks[0], Sum{}).get(), 0);
  EXPECT_EQ(system.states(clerks)[0].total, 1);
}

TEST_P(Sequences, ABroadcastReachesThoseSpawnedBeforeItAndNoneOfThoseItLeadsTo) {
  System system{options()};
  const auto clerk = system.spawn<Clerk>(1)[0];
  for (int round = 0; round < 6; ++round) {
    const auto pool = system.pool<Task>(4096);
    spawn_tasks(system, pool, 12);
    for (std::size_t living = 24; living <= 1536; living *= 2) {
      round % 2 == 0 ? system.broadcast(pool, Bud{}) : system.tell(clerk, Herald{pool});
      system.wait_idle();
      ASSERT_EQ(system.states(pool).size(), living) << round;
    }
    system.stop(pool);
  }
}

TEST(SpawnOrder, KeepsOutEarlierBroadcastsInAnyOrderAndAcrossTheWrap) {
  using ringlet::detail::BroadcastNumber;
  std::uint64_t counter = BroadcastNumber::count_mask - 1;
  const auto next = [&] { return BroadcastNumber::next(true, [&] { return ++counter; }); };
  const BroadcastNumber before_wrap = next();
  const BroadcastNumber at_wrap = next();
  ringlet::detail::SpawnOrder birth{{0, at_wrap.count()}};
  EXPECT_TRUE(birth.admits(next()));
  EXPECT_FALSE(birth.admits(at_wrap));
  EXPECT_FALSE(birth.admits(before_wrap));
  for (int step = 0; step < 100; ++step) {
    counter += 1U << 26;
    EXPECT_TRUE(birth.admits(next())) << step;
  }
}

}  // namespace
}  // namespace test

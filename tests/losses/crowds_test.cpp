// Many watchers, callbacks, readers and places. The sizes are such that work for each pair of them
// would not end within the test's limit.
#include <random>
#include <thread>

#include "losses/common.hpp"

namespace test {
namespace {

RINGLET_SUITE(Multitudes, cpu, cuda);

TEST_P(Multitudes, EachWatcherHearsAsOftenAsItStillMonitors) {
  System system{options()};
  const auto watchers = system.spawn<Task>(200'000);
  const auto watched = system.spawn<Task>(1)[0];
  system.broadcast(watchers, Watch{watched});
  std::vector<std::uint32_t> monitors(watchers.size(), 1);
  std::minstd_rand random{1};
  for (int i = 0; i < 300'000; ++i) {
    const std::size_t which = random() % monitors.size();
    const bool withdraw = random() % 3 != 0;
    monitors[which] =
        withdraw ? monitors[which] - std::min(monitors[which], 1U) : monitors[which] + 1;
    system.tell(watchers[which], Watch{watched, withdraw});
  }
  system.wait_idle();
  system.tell(watched, Close{});
  expect_all_handled(system);
  std::vector<std::uint32_t> heard;
  for (const Task& watcher : system.states(watchers)) heard.push_back(watcher.endings);
  EXPECT_TRUE(heard == monitors);
}

TEST_P(Multitudes, WatchersThatEndMakeRoomForOthers) {
  ringlet::Options chosen = options();
  chosen.max_monitors = 50'000;
  System system{chosen};
  const auto watched = system.spawn<Task>(1)[0];
  for (int round = 0; round < 20; ++round) {
    const auto watchers = system.spawn<Task>(10'000);
    system.broadcast(watchers, Watch{watched});
    system.broadcast(watchers, Close{});
    expect_all_handled(system);
  }
}

TEST_P(Multitudes, EveryCallbackRunsOnceWhetherItsAskIsAnsweredPromisedOrTimedOut) {
  std::atomic<int> answered = 0;
  std::atomic<int> timed_out = 0;
  std::vector<ringlet::Promise<int>> promises;
  System system{options()};
  const auto clerk = system.spawn<Clerk>(1)[0];
  const auto keeper = system.serve<Pass, int>(
      [&](Pass /*pass*/, ringlet::Promise<int> promise) { promises.push_back(promise); });
  const auto count = [&](auto future) {
    try {
      future.get();
      ++answered;
    } catch (const ringlet::Timeout&) {
      ++timed_out;
    }
  };
  for (int i = 0; i < 50'000; ++i) system.ask(keeper, Pass{}, ringlet::forever).then(count);
  for (int i = 0; i < 2000; ++i) system.ask(clerk, Close{}, 100ms).then(count);
  system.pause();
  for (int i = 0; i < 2000; ++i) system.ask(clerk, Deposit{}).then(count);
  ASSERT_TRUE(eventually([&] { return timed_out == 2000; }));
  EXPECT_TRUE(eventually(process_sleeps));
  system.resume();
  ASSERT_TRUE(eventually([&] { return answered == 2000; }));
  system.wait_idle();
  for (int i = 0; i < 5000; ++i) {
    system.answer(promises[static_cast<std::size_t>(i) * 10], 0);
    while (answered != 2001 + i) std::this_thread::yield();
  }
  for (std::size_t i = 0; i < promises.size(); ++i) {
    if (i % 10 != 0) system.answer(promises[i], 0);
  }
  system.wait_idle();
  EXPECT_EQ(answered, 52'000);
}

TEST_P(Multitudes, SleepingReadersGetEveryMessageAndWakeAtTheEnd) {
  System system{options()};
  ringlet::Inbox<Pass> inbox{system};
  const auto clerk = system.spawn<Clerk>(1, {inbox.recipient(), 7})[0];
  std::atomic<int> received = 0;
  std::vector<std::jthread> readers(200);
  for (std::jthread& reader : readers) {
    reader = std::jthread{[&] {
      while (inbox.receive(ringlet::forever)) ++received;
    }};
  }
  for (int round = 1; round <= 20; ++round) {
    std::this_thread::sleep_for(2ms);
    system.tell(clerk, Pass{});
    EXPECT_TRUE(eventually([&] { return received == 7 * round; }));
  }
  system.shutdown();
}

TEST_P(Multitudes, ACheckpointGrowsWithTheLivingAndNotWithTheCapacity) {
  const ScratchFolder folder;
  {
    System system{options()};
    const auto accounts = system.keyed<Account>(10'000'000);
    for (std::uint64_t key = 0; key < 10; ++key) system.ask(accounts[key], Who{}).get();
    for (std::uint64_t key = 0; key < 200'000; ++key) {
      system.tell(accounts[100 + key], Close{});
      system.tell(accounts[key % 10], Deposit{1});
    }
    spawn_tasks(system, system.pool<Task>(10'000'000), 10);
    system.remember("accounts", accounts);
    system.wait_idle();
    EXPECT_LT(system.checkpoint(folder.path() / "file").bytes, 16U << 10);
  }
  System system{options()};
  system.restore<Account, Task>(folder.path() / "file");
  EXPECT_EQ(system.ask(system.recall<ringlet::Keyed<Account>>("accounts")[9], Deposit{}).get(),
            20'000);
}

}  // namespace
}  // namespace test

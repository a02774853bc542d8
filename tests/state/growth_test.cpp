#include <numeric>

#include "actors/growers.hpp"
#include "state/common.hpp"

namespace test {
namespace {

RINGLET_LINKED_SUITE(Growing, cpu, cuda);

TEST_P(Growing, APoolGrowsWhileItsActorsSpawn) {
  System system{options()};
  const auto pool = system.pool<Cell>();
  const Ref<Cell> first = system.spawn(pool, {7}).get();
  const std::uint64_t places = system.metrics().of("test::Cell").places;
  system.tell(first, Divide{18});
  system.wait_idle();
  system.broadcast(pool, Bump{});
  const Tally tally = system.reduce(pool, Count{}, Reduce::combine).get();
  EXPECT_EQ(tally.count, 1 << 18);
  EXPECT_EQ(tally.sum, (1 << 18) + 7);
  EXPECT_EQ(system.ask(first, Worth{}).get(), 8);
  const ActorMetrics metrics = system.metrics().of("test::Cell");
  EXPECT_EQ(metrics.living, 1 << 18);
  EXPECT_GT(metrics.places, places);
  EXPECT_LT(metrics.places, places + (1 << 20));
  system.broadcast(pool, Leave{});
  expect_all_handled(system);
  EXPECT_EQ(system.metrics().of("test::Cell").living, 0);
}

TEST_P(Growing, AKeyedGroupGrowsWhileAReductionIsUnderWay) {
  System system{options()};
  const auto accounts = system.keyed<Account>();
  const Ref<Account> first = system.ask(accounts[0], Own{}).get();
  std::vector<std::uint64_t> keys(200'000);
  std::iota(keys.begin(), keys.end(), 0);
  system.tell_many(accounts, keys, std::vector<Bump>(keys.size()));
  EXPECT_EQ(system.reduce(accounts, Worth{}, Reduce::sum).get(), keys.size());
  EXPECT_EQ(system.ask(first, Worth{}).get(), 1);
  EXPECT_EQ(system.metrics().of("test::Account").living, keys.size());
}

TEST_P(Growing, AStaleAddressFarIntoAGrowingPoolIsADeadLetter) {
  System system{options()};
  const auto pool = system.pool<Cell>();
  const detail::Header born = detail::Access::id(system.spawn(pool).get());
  const auto far = detail::Access::make<Ref<Cell>>(born.with_index(born.index() ^ 1 << 25));
  EXPECT_THROW(system.ask(far, Worth{}).get(), Undeliverable);
}

TEST_P(Growing, TimersAndMonitorsGrow) {
  System system{options()};
  const auto sleepers = system.spawn<Sleeper>(500);
  const auto cells = system.spawn<Cell>(800);
  system.broadcast(sleepers, SetTimers{300});
  system.broadcast(sleepers, Watch{cells});
  EXPECT_EQ(total(system, &NodeMetrics::timers), 500 * 300);
  EXPECT_EQ(total(system, &NodeMetrics::monitors), 500 * 800);
  system.move(sleepers, on_last(system));
  system.move(cells, Placement::on(0));
  EXPECT_EQ(total(system, &NodeMetrics::timers), 500 * 300);
  system.broadcast(cells, Leave{});
  EXPECT_EQ(total(system, &NodeMetrics::monitors), 0);
  for (const Sleeper& sleeper : system.states(sleepers)) ASSERT_EQ(sleeper.ended, 800);
  system.stop(sleepers);
  EXPECT_EQ(total(system, &NodeMetrics::timers), 0);
}

TEST_P(Growing, ATopicGrowsAndListsEachSubscriberOnce) {
  System system{options()};
  const auto topic = system.topic<Bump>();
  const auto listeners = system.spawn<Listener>(30'000);
  system.broadcast(listeners, Join{topic, true});
  EXPECT_EQ(total(system, &NodeMetrics::subscribers), 30'000);
  system.publish(topic, Bump{});
  system.wait_idle();
  system.broadcast(listeners.slice(0, 10'000), Join{topic, false});
  system.wait_idle();
  system.broadcast(listeners.slice(5000, 25'000), Join{topic, true});
  EXPECT_EQ(total(system, &NodeMetrics::subscribers), 25'000);
  system.publish(topic, Bump{});
  const std::vector<Listener> states = system.states(listeners);
  for (std::size_t i = 0; i < states.size(); ++i) ASSERT_EQ(states[i].heard, i < 5000 ? 1 : 2) << i;
  system.stop(topic);
  EXPECT_EQ(heap_in_use(system), 0);
}

TEST_P(Growing, ATopicsCapacityDoesNotCountTheActorsOfStoppedGroups) {
  System system{options()};
  const auto topic = system.topic<Bump>(1000);
  for (int round = 0; round < 3; ++round) {
    const auto listeners = system.spawn<Listener>(1000);
    system.broadcast(listeners, Join{topic, true});
    EXPECT_EQ(total(system, &NodeMetrics::subscribers), 1000);
    system.stop(listeners);
  }
  system.broadcast(system.spawn<Listener>(2000), Join{topic, true});
  EXPECT_THAT([&] { system.wait_idle(); },
              ThrowsMessage<OutOfMemory>(HasSubstr("capacity of 1000")));
}

struct Grown {
  Pool<Cell> pool;
  Keyed<Account> accounts;
  Topic<Bump> topic;
  Group<Listener> listeners;
};

TEST_P(Growing, GoesOnAfterARestoreWithBroadcastsInFlight) {
  const ScratchFolder folder;
  const auto path = folder.path() / "grown";
  {
    System system{options()};
    const Grown all{system.pool<Cell>(), system.keyed<Account>(), system.topic<Bump>(),
                    system.spawn<Listener>(3000)};
    system.remember("all", all);
    system.spawn_many(all.pool, 50'000);
    for (std::uint64_t key = 0; key < 40'000; ++key) system.tell(all.accounts[key], Bump{});
    system.broadcast(all.listeners.slice(0, 2000), Join{all.topic, true});
    system.broadcast(system.spawn<Sleeper>(400), SetTimers{100});
    system.wait_idle();
    system.pause();
    system.broadcast(all.pool, Bump{});
    system.publish(all.topic, Bump{});
    system.checkpoint(path);
    system.shutdown(Shutdown::cancel);
  }
  System system{{.backend = Backend::cpu, .cpu_threads = 3}};
  system.restore<Cell, Account, Listener, Sleeper>(path);
  const auto all = system.recall<Grown>("all");
  EXPECT_EQ(total(system, &NodeMetrics::timers), 40'000);
  system.spawn_many(all.pool, std::vector(100'000, Cell{2}));
  EXPECT_EQ(system.reduce(all.pool, Worth{}, Reduce::sum).get(), 250'000);
  for (std::uint64_t key = 0; key < 90'000; ++key) system.tell(all.accounts[key], Bump{});
  EXPECT_EQ(system.reduce(all.accounts, Worth{}, Reduce::sum).get(), 130'000);
  EXPECT_EQ(system.states(all.accounts).size(), 90'000);
  system.broadcast(all.listeners, Join{all.topic, true});
  system.wait_idle();
  system.publish(all.topic, Bump{});
  const std::vector<Listener> states = system.states(all.listeners);
  for (std::size_t i = 0; i < states.size(); ++i) ASSERT_EQ(states[i].heard, i < 2000 ? 2 : 1) << i;
}

TEST_P(Growing, AReductionOfAGrowingPoolSurvivesAMove) {
  System system{options()};
  const auto pool = system.pool<Cell>();
  system.spawn_many(pool, std::vector(5000, Cell{1}));
  system.wait_idle();
  system.pause();
  auto sum = system.reduce(pool, Worth{}, Reduce::sum);
  system.move(pool, on_last(system));
  system.resume();
  EXPECT_EQ(sum.get(), 5000);
}

}  // namespace
}  // namespace test

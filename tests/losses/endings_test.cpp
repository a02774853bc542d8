// What an actor had goes back when it ends, and its address names no other.
#include "losses/common.hpp"
#include "runtime/checkpoint/image_file.hpp"

namespace test {
namespace {

RINGLET_LINKED_SUITE(Endings, cpu, cuda);

/// Each node then has 8 timers at least.
ringlet::Options with_few_timers(ringlet::Options options) {
  options.max_timers = std::size_t{8} * System{options}.node_count();
  return options;
}

TEST_P(Endings, TimersGoBackAtAnEndARestartOrAGroupsStop) {
  System system{with_few_timers(options())};
  const auto pool = system.pool<Task>(4, on_last(system));
  const auto restarting = system.spawn<Task>(
      1, {},
      {.on_failure = ringlet::OnFailure::restart, .max_restarts = 1000, .log_failures = false},
      on_last(system))[0];
  for (int round = 0; round < 20; ++round) {
    const ringlet::Ref<Task> task = system.spawn(pool).get();
    ASSERT_TRUE(system.ask(task, Arm{}).get()) << round;
    system.ask(task, Close{}).get();
    system.tell(restarting, Arm{true});
    const auto clerks = system.spawn<Clerk>(2, on_last(system));
    ASSERT_TRUE(system.ask(clerks[1], Arm{}).get()) << round;
    system.stop(clerks);
  }
  expect_all_handled(system);
}

TEST_P(Endings, TimersStillGoBackAfterARestoreAndAMove) {
  const ScratchFolder folder;
  const ringlet::Options chosen = with_few_timers(options());
  {
    System system{chosen};
    system.remember("tasks", system.spawn<Task>(2, on_last(system)));
    for (int i = 0; i < 2; ++i)
      system.broadcast(system.recall<ringlet::Group<Task>>("tasks"), Arm{});
    system.wait_idle();
    system.checkpoint(folder.path() / "file");
  }
  System system{chosen};
  system.restore<Task>(folder.path() / "file");
  const auto tasks = system.recall<ringlet::Group<Task>>("tasks");
  system.move(tasks, ringlet::Placement::on(0));
  system.broadcast(tasks, Close{});
  expect_all_handled(system);
  system.checkpoint(folder.path() / "file");
  EXPECT_THAT(ringlet::detail::read_image(folder.path() / "file").timers, IsEmpty());
}

TEST_P(Endings, KeysThatExpireFillTheWholeCapacityWhateverTheTimers) {
  System system{with_few_timers(options())};
  const auto lasting = system.keyed<Account>(3000, {}, {.expire_after = 1h}, on_last(system));
  const auto fleeting = system.keyed<Account>(3000, {}, {.expire_after = 20ms});
  for (std::uint64_t key = 0; key < 3000; ++key) {
    system.tell(lasting[key], Deposit{1});
    system.tell(fleeting[key], Deposit{1});
  }
  EXPECT_TRUE(eventually([&] { return system.states(fleeting).empty(); }));
  EXPECT_THAT(system.states(lasting), SizeIs(3000));
  expect_all_handled(system);
}

TEST_P(Endings, SubscriptionsGoBackHoweverTheyWereMade) {
  System system{options()};
  const auto topic = system.topic<Deposit>(2);
  const auto pool = system.pool<Task>(100);
  for (int round = 0; round < 5; ++round) {
    const auto tasks = spawn_tasks(system, pool, 2);
    system.tell(tasks[0], Join{topic, true});
    system.subscribe(topic, tasks[1]).get();
    system.tell(tasks[1], Close{});
    system.wait_idle();
    const auto clerks = system.spawn<Clerk>(2);
    system.broadcast(clerks, Join{topic});
    system.wait_idle();
    system.stop(clerks);
  }
  const auto last = spawn_tasks(system, pool, 2);
  for (const auto task : last) system.subscribe(topic, task).get();
  system.publish(topic, Deposit{7});
  EXPECT_THAT(system.states(pool),
              testing::AllOf(SizeIs(2), testing::Each(testing::Field(&Task::heard, 7))));
  expect_all_handled(system);
}

TEST_P(Endings, SubscriptionsStillGoBackAfterARestore) {
  const ScratchFolder folder;
  {
    System system{options()};
    system.remember("topic", system.topic<Deposit>(2));
    system.remember("tasks", system.spawn<Task>(2));
    system.broadcast(system.recall<ringlet::Group<Task>>("tasks"),
                     Join{system.recall<ringlet::Topic<Deposit>>("topic")});
    system.wait_idle();
    system.checkpoint(folder.path() / "file");
  }
  System system{options()};
  system.restore<Task>(folder.path() / "file");
  system.broadcast(system.recall<ringlet::Group<Task>>("tasks"), Close{});
  system.wait_idle();
  system.broadcast(system.spawn<Task>(2), Join{system.recall<ringlet::Topic<Deposit>>("topic")});
  expect_all_handled(system);
}

TEST_P(Endings, AKeysRefNeverNamesALaterActorEvenWhenItsBucketHasNoMoreToGive) {
  const ScratchFolder folder;
  const std::filesystem::path file = folder.path() / "file";
  const LogCapture log;
  std::vector<ringlet::Ref<Account>> refs;
  {
    // A lone node's file has the group in its manifest, where it can be changed.
    ringlet::Options lone = options();
    lone.nodes.clear();
    System system{lone};
    const auto accounts = system.keyed<Account>(10);
    system.remember("accounts", accounts);
    for (int life = 0; life < 3; ++life) {
      refs.push_back(system.ask(accounts[5], Who{}).get());
      system.tell(accounts[5], Close{});
      system.tell(accounts[5], Close{});
    }
    system.wait_idle();
    system.checkpoint(file);
  }
  // As if the key had lived through nearly all its addresses.
  ringlet::detail::Image image = ringlet::detail::read_image(file);
  ringlet::detail::StoredGroup& group = image.groups.at(0);
  const ringlet::detail::Header first{group.first};
  const std::uint64_t step = group.generation_step();
  const std::uint64_t generations =
      (ringlet::detail::numbers_per_pool - number_in_pool(first)) / step - 1;
  ASSERT_THAT(group.spent, SizeIs(1));
  group.spent[0] = address_in_pool(first, number_in_pool(first) + (generations / 8 * 7 - 1) * step +
                                              group.position_of(group.spent[0]))
                       .bits;
  ringlet::detail::write_image(file, image);

  System system{options()};
  system.restore<Account>(file);
  const auto key = system.recall<ringlet::Keyed<Account>>("accounts")[5];
  refs.push_back(system.ask(key, Who{}).get());
  ASSERT_TRUE(refs.back());
  for (int life = 0; life < 100; ++life) {
    system.tell(key, Close{});
    ASSERT_EQ(system.ask(key, Deposit{1}).get(), 1);
  }
  for (const auto stale : refs)
    EXPECT_THROW(system.ask(stale, Deposit{}).get(), ringlet::Undeliverable);
  system.wait_idle();
  EXPECT_FALSE(system.ask(key, Who{}).get());
  EXPECT_THAT([&] { system.wait_idle(); },
              ThrowsMessage<OutOfMemory>(mentions("losers::Account", "all its Refs")));
}

}  // namespace
}  // namespace test

// What happens when the ranks' programs do not agree.
#include "cluster/hosts.hpp"
#include "support/log_capture.hpp"

namespace test {
namespace {

using ringlet::InvalidArgument;
using ringlet::System;

RINGLET_SUITE(CollectiveCalls, cpu);

TEST_P(CollectiveCalls, ThatDifferAreRefusedOnEveryRankAndChangeNothing) {
  on_all_ranks([](const Job& job) {
    System system{options()};
    const auto refused = [](const char* text) {
      return ThrowsMessage<InvalidArgument>(HasSubstr(text));
    };
    EXPECT_THAT([&] { system.spawn<Counter>(job.rank() == 1 ? 5 : 4); },
                refused("rank 0 has reached spawn<test::Counter>(4), and rank 1 has reached "
                        "spawn<test::Counter>(5)"));
    EXPECT_THAT([&] { system.spawn<Counter>(4, Counter{job.rank()}); },
                refused("the same arguments"));
    EXPECT_THAT([&] { system.spawn<Counter>(4, ringlet::Placement::on(rank_of(job))); },
                refused("the same arguments"));
    EXPECT_THAT([&] { system.replicate(std::vector{job.rank()}); }, refused("the same arguments"));
    EXPECT_THAT([&] { job.rank() == 0 ? system.wait_idle() : job.barrier(); },
                refused("reached barrier"));
    EXPECT_THAT([&] { job.rank() == 0 ? void(job.all_gather(1)) : void(job.all_gather(1.0F)); },
                refused("all_gather<float>"));
    EXPECT_THAT([&] { system.drain(99); }, refused("there is no node 99"));
    EXPECT_EQ(system.ask(system.spawn<Counter>(4, Counter{5})[3], Total{}).get(), 5);
  });
}

TEST_P(CollectiveCalls, ThatOneRankMakesAloneFailOnceTheOthersHaveLeft) {
  for (const int lonely : {0, 1}) {
    on_all_ranks([&](const Job& job) {
      System system{options()};
      const auto counters = system.spawn<Counter>(system.node_count(), Counter{5});
      if (job.rank() != lonely) return;
      EXPECT_THAT([&] { system.wait_idle(); },
                  ThrowsMessage<InvalidArgument>(HasSubstr("System's destructor")));
      EXPECT_THAT(system.ask_many(counters, Total{}).get(), testing::Each(5));
    });
  }
}

TEST_P(CollectiveCalls, ThatWaitLongForARankAreLogged) {
  const LogCapture log;
  ringlet::cluster::run_on_all(
      [&](const Job& job) {
        if (job.rank() == 0) {
          EXPECT_TRUE(eventually([&] { return !log.lines().empty(); }));
          EXPECT_THAT(log.lines(), testing::ElementsAre(HasSubstr("in barrier for rank 0")));
        }
        job.barrier();
        return 0;
      },
      {.silence_timeout = 6s});
}

TEST_P(CollectiveCalls, AreRefusedInAService) {
  on_all_ranks([](const Job& /*job*/) {
    System system{options()};
    const auto service =
        system.serve<Total>([&](Total /*query*/) { return system.spawn<Counter>(1).size(); });
    EXPECT_THAT([&] { system.ask(service, Total{}).get(); },
                ThrowsMessage<InvalidArgument>(HasSubstr("a service cannot")));
  });
}

TEST_P(CollectiveCalls, ARankThatThrowsEndsTheWaitsOfTheOthers) {
  for (const int thrower : {0, 1}) {
    on_all_ranks([&](const Job& job) {
      const auto program = [&] {
        System system{options()};
        ringlet::Inbox<Stamp> inbox{system};
        const System destroyed_first{options()};
        if (job.rank() == thrower) throw std::runtime_error{"on purpose"};
        EXPECT_FALSE(inbox.receive(ringlet::forever));
        throw std::runtime_error{system.health().problem};
      };
      EXPECT_THAT(program,
                  ThrowsMessage<std::runtime_error>(HasSubstr(
                      job.rank() == thrower ? "on purpose"
                                            : "rank " + std::to_string(thrower) + " threw")));
    });
  }
}

TEST_P(CollectiveCalls, ANameBelongsToOneRank) {
  on_all_ranks([](const Job& job) {
    System system{options()};
    const auto use_names = [&] { const ringlet::Inbox<Stamp> inbox{system, {.name = "alerts"}}; };
    if (job.rank() == 1) use_names(), system.sender("orders");
    job.barrier();
    if (job.rank() == 1) return use_names();
    const auto taken = ThrowsMessage<InvalidArgument>(HasSubstr("which rank 1 has"));
    EXPECT_THAT(use_names, taken);
    EXPECT_THAT([&] { system.sender("orders"); }, taken);
  });
}

TEST_P(CollectiveCalls, TheRanksMustAgreeOnTheSizes) {
  on_all_ranks([](const Job& job) {
    ringlet::Options chosen = options();
    chosen.max_timers -= rank_of(job);
    EXPECT_THAT([&] { System{chosen}; },
                ThrowsMessage<InvalidArgument>(HasSubstr(".max_timers = ")));
    chosen = options();
    chosen.cpu_threads = 1 + rank_of(job);
    EXPECT_THAT(System{chosen}.device_name(), HasSubstr("1 CPU thread, 2 CPU threads"));
  });
}

}  // namespace
}  // namespace test

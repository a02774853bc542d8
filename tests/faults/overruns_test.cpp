// Handlers and callbacks that take too long.
#include <future>

#include "actors/saboteurs.hpp"
#include "mailbox/mailbox.hpp"
#include "support/backends.hpp"
#include "support/log_capture.hpp"

namespace sabotage {
namespace {

using namespace test;
using ringlet::Condition;
using ringlet::System;

RINGLET_SUITE(Overruns, cpu, cuda, {cuda.backend, false, "00"});

ringlet::Options with_short_deadline(ringlet::Options options) {
  options.handler_deadline = 100ms;
  return options;
}

/// `send()` starts a handler that hangs for a second.
void expect_report(System& system, const std::string& handler, const std::function<void()>& send) {
  const auto bystander = system.spawn<Saboteur>(1)[0];
  send();
  ringlet::Health health;
  ASSERT_TRUE(eventually([&] {
    health = system.health();
    return health.condition == Condition::stuck;
  })) << handler;
  EXPECT_THAT(health.problem, testing::ContainsRegex("handler_deadline, 0.1 s: " + handler +
                                                     (in_cluster() ? " on rank 1$" : "$")));
  expect_all_handled(system);
  // Later leases do not inherit the report.
  system.ask(bystander, Poke{}).get();
  EXPECT_EQ(system.health().problem, "");
  EXPECT_EQ(system.health().condition, Condition::running);
}

TEST_P(Overruns, AreReportedByNameForAsLongAsTheyLast) {
  const LogCapture log;
  System system{with_short_deadline(options())};
  const auto actors = system.spawn<Saboteur>(1, on_last(system));
  const auto gang = system.spawn<Gang>(1, on_last(system))[0];
  const auto hermit = system.spawn<Hermit>(1, on_last(system))[0];
  const std::string saboteur = R"(sabotage::Saboteur(\[0\])? handling sabotage::)";
  expect_report(system, saboteur + "Hang", [&] {
    // The queue is then past its first page.
    system.tell_many(actors[0], std::vector<Poke>(5000));
    system.ask(actors[0], Poke{}).get();
    system.tell(actors[0], Hang{1000});
  });
  expect_report(system, saboteur + "LongHang", [&] { system.tell(actors[0], LongHang{1000}); });
  expect_report(system, R"(sabotage::Gang(\[0\])? handling sabotage::Hang)",
                [&] { system.tell(gang, Hang{1000}); });
  expect_report(system, "sabotage::Hermit.*Hang", [&] { system.tell(hermit, Hang{1000}); });
  EXPECT_THAT(log.lines(), testing::AllOf(testing::SizeIs(4),
                                          testing::Each(HasSubstr("error a handler has overrun"))));
}

TEST_P(Overruns, DoNotHoldUpTheMetrics) {
  const LogCapture log;
  System system{with_short_deadline(options())};
  ringlet::Future<void> hung = system.ask(system.spawn<Saboteur>(1)[0], Hang{1500});
  ASSERT_TRUE(eventually([&] { return system.health().condition == Condition::stuck; }));
  EXPECT_EQ(system.metrics().of("sabotage::Saboteur").handled, 0U);
  EXPECT_FALSE(hung.ready());
}

TEST_P(Overruns, AreNamedWhenEveryShardIsStuck) {
  System system{with_short_deadline(options())};
  // On a GPU, one for each shard or more, and they all hang together.
  const auto actors = system.spawn<Saboteur>(on_gpu() ? 2000 : 3);
  expect_report(system, "sabotage::Saboteur.* handling sabotage::Hang",
                [&] { system.broadcast(actors, Hang{1000}); });
}

TEST_P(Overruns, AreNotFoundInALongQueueOfShortHandlers) {
  ringlet::Options lenient = options();
  lenient.handler_deadline = 400ms;
  const LogCapture log;
  System system{lenient};
  system.tell_many(system.spawn<Saboteur>(1)[0], std::vector(100, Hang{10}));
  system.tell_many(system.spawn<Hermit>(1)[0], std::vector(100, Hang{10}));
  expect_all_handled(system);
  EXPECT_THAT(log.lines(), testing::IsEmpty());
}

TEST_P(Overruns, DoNotHoldUpTheDestructorAndTheMemoryIsFreedOnceTheyEnd) {
  ringlet::Options hasty = with_short_deadline(options());
  hasty.shutdown_timeout = 100ms;
  auto system = std::make_unique<System>(hasty);
  const std::weak_ptr mailbox = ringlet::detail::mailbox_for(*system, false).weak_from_this();
  {
    auto answer = system->ask(system->spawn<Saboteur>(1)[0], Hang{3000});
    system.reset();
    EXPECT_THROW(answer.get(0s), ringlet::Closed);
  }
  EXPECT_FALSE(mailbox.expired());
  EXPECT_TRUE(eventually([&] { return mailbox.expired() && process_sleeps(); }));
}

TEST_P(Overruns, ACallbackThatBlocksHoldsUpOnlyOtherCallbacksAndWaitsForIdleness) {
  System system{options()};
  ringlet::Inbox<int> inbox{system};
  const auto actor = system.spawn<Saboteur>(1)[0];
  const auto doubler = system.serve<int>([](int number) { return 2 * number; });
  std::promise<void> entered;
  std::promise<void> release;
  system.ask(actor, Poke{}).then([&, released = release.get_future()](auto /*ended*/) {
    entered.set_value();
    released.wait();
  });
  entered.get_future().wait();
  std::uint32_t later = 0;
  system.ask(actor, Poke{}).then([&](ringlet::Future<std::uint32_t> ended) {
    later = ended.get();
  });

  EXPECT_EQ(system.ask(actor, Poke{}).get(), 3U);
  EXPECT_EQ(system.ask(doubler, 4).get(), 8);
  EXPECT_FALSE(system.wait_idle(20ms));
  EXPECT_FALSE(system.shutdown(ringlet::Shutdown::drain, 20ms));
  release.set_value();
  EXPECT_TRUE(system.shutdown());
  EXPECT_EQ(later, 2U);
}

TEST_P(Overruns, HealthTellsPausedAndClosedFromRunning) {
  System system{options()};
  EXPECT_EQ(system.health().condition, Condition::running);
  system.pause();
  EXPECT_EQ(system.health().condition, Condition::paused);
  system.shutdown();
  EXPECT_EQ(system.health().condition, Condition::closed);
  EXPECT_EQ(system.health().problem, "");
}

}  // namespace
}  // namespace sabotage

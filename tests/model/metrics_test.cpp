// System::metrics, its Prometheus text, and traces.
#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "actors/crowds.hpp"
#include "actors/folder.hpp"
#include "actors/teams.hpp"
#include "model/mortals.hpp"
#include "support/scratch.hpp"
#include "support/type_name.hpp"

namespace test {
namespace {

using namespace ringlet;

RINGLET_LINKED_SUITE(Metering, cpu, cuda, cuda_tiny);

Options sampling_every(std::uint32_t messages, Options options) {
  options.sample_every = messages;
  return options;
}

TEST_P(Metering, CountsAreExactForEachTypeAndNode) {
  System system{options()};
  const auto sinks = system.spawn<Sink>(1000);
  const auto mortals = system.spawn<Mortal>(2, {}, quietly(OnFailure::restart), on_last(system));
  system.broadcast(sinks, Burden{{2}});
  system.tell(mortals[0], Break{1});
  system.tell(mortals[0], Break{2});
  system.tell(mortals[1], Quit{});
  system.tell_many(mortals[1], std::vector<Bump>(5));
  {
    Inbox<int> unread{system};
    system.tell(unread.recipient(), 1);
  }
  system.wait_idle();

  const Metrics metrics = system.metrics();
  ASSERT_EQ(metrics.nodes.size(), system.node_count());
  EXPECT_EQ(metrics.of("test::Sink").handled, 3000U);
  EXPECT_THAT([&] { metrics.of("Sink"); },
              testing::ThrowsMessage<ringlet::InvalidArgument>(testing::HasSubstr("test::Sink")));
  for (const NodeMetrics& node : metrics.nodes) {
    EXPECT_EQ(node.queued_slots, 0U);
    EXPECT_GT(node.memory_bytes, options().queue_bytes.value_or(128 << 20));
    ASSERT_EQ(node.actors.size(), 2U);
    EXPECT_NE(node.actors[1].handled, 0U);
  }
  const ActorMetrics& mortal = metrics.nodes.back().actors[0];
  EXPECT_EQ(mortal.type, "test::Mortal");
  EXPECT_EQ((std::array{mortal.handled, mortal.failures, mortal.restarts, mortal.dead_letters}),
            (std::array<std::uint64_t, 4>{3, 2, 2, 5}));
  EXPECT_EQ(metrics.nodes.back().dead_letters.no_receiver, 5U);
  EXPECT_EQ(metrics.host_dead_letters.no_receiver, 1U);

  EXPECT_GE(metrics.of("test::Sink").memory_bytes, 1000 * sizeof(Sink));
  system.stop(sinks);
  EXPECT_EQ(system.metrics().of("test::Sink").memory_bytes, 0U);
  EXPECT_EQ(system.metrics().of("test::Sink").handled, 3000U);
}

TEST_P(Metering, AStaleAddressDoesNotCountForTheTypeThatHasItsIdNow) {
  System system{options()};
  const auto old = system.pool<Mortal>(1);
  const Ref<Mortal> stale = system.spawn(old).get();
  system.stop(old);
  for (int id = 0; id < 127; ++id) {
    const auto pool = system.pool<Admirer>(1);
    system.tell(stale, Bump{});
    system.stop(pool);
  }
  system.wait_idle();
  EXPECT_EQ(system.dead_letters().no_receiver, 127U);
  EXPECT_EQ(system.metrics().of("test::Admirer").dead_letters, 0U);
}

TEST_P(Metering, EveryKindOfHandlerIsCountedAndTimedOnce) {
  System system{sampling_every(1, options())};
  const auto expect_each_once = [&](auto gangs, const char* name) {
    system.broadcast(gangs, Rotate{1});
    system.tell_many(gangs[1], std::vector<Rotate>(20));
    system.tell_many(gangs[1], std::vector<Mark>(50));
    system.ask(gangs[0], Mark{}).get();
    system.stop(gangs[0]);
    system.tell(gangs[0], Mark{});
    system.wait_idle();
    const ActorMetrics gang = system.metrics().of(name);
    EXPECT_EQ(std::pair(gang.handled, gang.dead_letters), std::pair(73UL, 1UL)) << name;
    EXPECT_EQ(gang.handler_time.count(), 73U) << name;
    EXPECT_GT(gang.handler_time.sum, Duration{}) << name;
    EXPECT_LT(gang.handler_time.quantile(0.5), patience) << name;
  };
  expect_each_once(system.spawn<WarpGang>(2), "test::Gang<(ringlet::TeamSize)1>");
  expect_each_once(system.spawn<BlockGang>(2), "test::Gang<(ringlet::TeamSize)2>");
  expect_each_once(system.spawn<DedicatedGang>(2), "test::Gang<(ringlet::TeamSize)3>");

  // Only one of the pool's places is taken.
  const auto pool = system.pool<Mortal>(100);
  ASSERT_TRUE(system.spawn(pool).get());
  system.broadcast(pool, Bump{});
  system.tell_many(system.spawn<Visitor>(1)[0], std::vector<Visit>(100));
  system.wait_idle();
  const Metrics metrics = system.metrics();
  for (const auto& [name, count] : {std::pair{"test::Mortal", 1U}, {"test::Visitor", 100U}}) {
    EXPECT_EQ(metrics.of(name).handled, count);
    EXPECT_EQ(metrics.of(name).handler_time.count(), count);
  }
  EXPECT_NE(metrics.nodes[0].queue_wait.count(), 0U);
}

TEST_P(Metering, ARunOfLikeTellsCountsInFull) {
  System system{sampling_every(0, options())};
  const auto in_registers = system.spawn<PlainFolder>(1)[0];
  const auto in_memory = system.spawn<Visitor>(1)[0];
  system.pause();
  system.tell_many(in_registers, std::vector<Fold>(70));
  system.tell_many(in_memory, std::vector<Visit>(45));
  system.resume();
  system.wait_idle();
  EXPECT_EQ(system.metrics().of(detail::demangle(typeid(PlainFolder).name())).handled, 70U);
  EXPECT_EQ(system.metrics().of("test::Visitor").handled, 45U);
}

TEST_P(Metering, SamplesAreAsManyAsTheOptionSays) {
  for (const std::uint32_t every : {0U, 16U}) {
    System system{sampling_every(every, options())};
    system.broadcast(system.spawn<Sink>(1000), Burden{{31}});
    system.wait_idle();
    const ActorMetrics sinks = system.metrics().of("test::Sink");
    EXPECT_EQ(sinks.handled, 32'000U);
    EXPECT_NEAR(static_cast<double>(sinks.handler_time.count()), every == 0 ? 0 : 2000, 60 * every);
  }
}

TEST_P(Metering, TheHottestActorsAreNamedByIndexOrKey) {
  System system{sampling_every(1, options())};
  const auto mortals = system.spawn<Mortal>(100, on_last(system));
  const auto sessions = system.keyed<Session>(100, on_last(system));
  const auto named = system.keyed<Named>(100, on_last(system));
  system.broadcast(mortals, Bump{});
  system.tell_many(mortals[42], std::vector<Bump>(399));
  system.tell_many(sessions[std::uint64_t{1} << 40], std::vector<Bump>(300));
  system.tell_many(named["a \"b\"\\\n\xff"], std::vector<Bump>(200));
  system.broadcast(named, Bump{});
  system.wait_idle();

  const Metrics metrics = system.metrics();
  const std::vector<HotActor>& hottest = metrics.nodes.back().hottest;
  ASSERT_EQ(hottest.size(), 10U);
  EXPECT_EQ(hottest[0].type + hottest[0].id, "test::Mortal42");
  EXPECT_EQ(hottest[0].actor, mortals[42]);
  EXPECT_DOUBLE_EQ(hottest[0].share, 0.4);
  EXPECT_EQ(hottest[1].type + hottest[1].id, "test::Session1099511627776");
  EXPECT_DOUBLE_EQ(hottest[2].share, 0.201);

  const std::string text = to_prometheus(metrics);
  const std::string node = "{node=\"" + std::to_string(system.node_count() - 1) + '"';
  for (const std::string& line :
       {"hot_actor_share" + node +
            R"(,rank="3",actor="test::Named",id="a \"b\"\\\\x0a)"
            "\uFFFD\"} 0.201",
        "actor_handled_total" + node + R"(,actor="test::Session"} 300)",
        "actor_handler_seconds_bucket" + node + R"(,actor="test::Session",le="+Inf"} 300)"}) {
    EXPECT_THAT(text, HasSubstr("\nringlet_" + line + '\n'));
  }
  EXPECT_THAT(text, HasSubstr("\n# TYPE ringlet_actor_handler_seconds histogram\n"));
}

TEST_P(Metering, ABacklogShowsWhileItIsBeingHandled) {
  // Each takes 21 slots, and goes round for good.
  constexpr std::uint64_t slots = 2100;
  System system{sampling_every(16, options())};
  system.tell_many(system.spawn<Sink>(1, on_last(system))[0], std::vector(100, Burden{{~0U}}));
  EXPECT_TRUE(eventually([&] {
    const NodeMetrics node = system.metrics().nodes.back();
    return node.actors[0].handled > 1000 && node.queued_slots > slots / 2 &&
           node.queue_wait.count() != 0;
  }));
  EXPECT_TRUE(eventually([&] {
    system.resume();
    std::this_thread::sleep_for(1ms);
    system.pause();
    return system.metrics().nodes.back().queued_slots == slots;
  }));
  const NodeMetrics node = system.metrics().nodes.back();
  EXPECT_EQ(node.deepest_queue_slots, slots);
  EXPECT_THAT(node.overflow_slots, testing::AllOf(testing::Ge(slots - 1024), testing::Lt(slots)));
  EXPECT_EQ(node.actors[0].queued_slots, slots);
  EXPECT_EQ(node.actors[0].overflow_slots, node.overflow_slots);
  EXPECT_THAT(to_prometheus({{node}}),
              HasSubstr("\nringlet_actor_queued_slots{node=\"0\",actor=\"test::Sink\"} 2100\n"));
  system.shutdown(Shutdown::cancel);
  EXPECT_EQ(system.metrics().of("test::Sink").dead_letters, 100U);
}

TEST_P(Metering, ABacklogIsSharedOutAmongTheTypesThatItWaitsFor) {
  // All go round for good: a Burden in 21 slots, and a Spin in one.
  constexpr double for_sinks = 300 * 21;
  constexpr double for_spinners = 700 * 3;
  System system{options()};
  system.spawn<Visitor>(100, on_last(system));
  const auto spinners = system.spawn<Spinner>(700, on_last(system));
  const auto sink = system.spawn<Sink>(1, on_last(system))[0];
  system.tell_many(sink, std::vector(300, Burden{{~0U}}));
  for (int i = 0; i < 3; ++i) system.broadcast(spinners, Spin{});
  ASSERT_TRUE(eventually([&] {
    system.resume();
    // Pages come and go under this reading.
    EXPECT_EQ(system.metrics().of("test::Visitor").queued_slots, 0U);
    system.pause();
    return static_cast<double>(system.metrics().nodes.back().queued_slots) >=
           for_sinks + for_spinners;
  }));

  const Metrics metrics = system.metrics();
  const ActorMetrics sinks = metrics.of("test::Sink");
  const ActorMetrics spinning = metrics.of("test::Spinner");
  EXPECT_NEAR(static_cast<double>(sinks.queued_slots), for_sinks, 1000);
  EXPECT_NEAR(static_cast<double>(spinning.queued_slots), for_spinners, 1000);
  EXPECT_GT(sinks.overflow_slots, 2 * spinning.overflow_slots);
  system.shutdown(Shutdown::cancel);
  EXPECT_EQ(system.metrics().of("test::Sink").queued_slots, 0U);
}

// The host does these sums for either backend. The CPU's few queues are sure to overflow.
RINGLET_SUITE(BacklogSums, cpu);

TEST_P(BacklogSums, ManySmallGroupsOfOneTypeHaveTheWholeBacklog) {
  constexpr std::uint64_t groups = 300;
  constexpr std::uint64_t slots_each = 21;
  System system{options()};
  std::vector<Ref<Sink>> sinks;
  sinks.reserve(groups);
  while (sinks.size() < groups) sinks.push_back(system.spawn<Sink>(1, on_last(system))[0]);
  for (const Ref<Sink> sink : sinks) system.tell(sink, Burden{{~0U}});
  ASSERT_TRUE(eventually([&] {
    system.resume();
    std::this_thread::sleep_for(1ms);
    system.pause();
    return system.metrics().nodes.back().queued_slots == groups * slots_each;
  }));

  const NodeMetrics node = system.metrics().nodes.back();
  ASSERT_GT(node.overflow_slots, 0U);
  EXPECT_EQ(node.actors[0].queued_slots, node.queued_slots);
  EXPECT_EQ(node.actors[0].overflow_slots, node.overflow_slots);
  system.shutdown(Shutdown::cancel);
}

TEST_P(Metering, ATraceHasEachMessageOfItsTime) {
  const ScratchFolder folder;
  const auto path = folder.path() / "trace.json";
  System system{options()};
  const auto mortals = system.spawn<Mortal>(10);
  const auto named = system.keyed<Named>(10);
  system.ask(mortals[0], Bump{}).get();
  system.start_trace();
  system.broadcast(mortals, Bump{});
  system.wait_idle();
  system.ask(named["\"x\""], Identify{}).get();
  EXPECT_THAT([&] { system.start_trace(); }, ThrowsMessage<InvalidArgument>(HasSubstr("already")));
  EXPECT_THAT([&] { system.stop_trace(folder.path() / "none/trace.json"); },
              ThrowsMessage<InvalidArgument>(HasSubstr("No such file")));
  const TraceInfo info = system.stop_trace(path);
  EXPECT_EQ(std::pair(info.messages, info.dropped), std::pair(11UL, 0UL));

  std::multiset<std::string> seen;
  const auto trace = nlohmann::json::parse(std::ifstream{path});
  for (const auto& event : trace["traceEvents"]) {
    if (event["ph"] != "X") continue;
    seen.insert(event["name"].get<std::string>() + ' ' + event["args"]["actor"].get<std::string>());
    EXPECT_LT(event["ts"].get<double>() + event["dur"].get<double>(), 60e6);
  }
  EXPECT_EQ(seen.size(), 11U);
  EXPECT_EQ(seen.count("test::Mortal: test::Bump 0"), 1U);
  EXPECT_EQ(seen.count("test::Mortal: test::Bump 9"), 1U);
  EXPECT_EQ(seen.count("test::Named: test::Identify \"x\""), 1U);

  EXPECT_THROW(system.stop_trace(path), InvalidArgument);
  EXPECT_THROW(system.start_trace({.max_messages = (1 << 24) + 1}), InvalidArgument);
  EXPECT_THROW(system.start_trace({.sample_every = 0}), InvalidArgument);
  system.start_trace({.max_messages = 5});
  system.ask_many(mortals[3], std::vector<Bump>(8)).get();
  const TraceInfo full = system.stop_trace(path);
  EXPECT_EQ(std::pair(full.messages, full.dropped), std::pair(5UL, 3UL));
}

TEST(Histograms, AQuantileIsTheBoundOfItsBucket) {
  Histogram times;
  EXPECT_EQ(times.quantile(0.5), Duration{});
  times.counts[3] = 98;
  times.counts[10] = 1;
  times.counts.back() = 1;
  EXPECT_EQ(times.quantile(0), 8ns);
  EXPECT_EQ(times.quantile(0.98), 8ns);
  EXPECT_EQ(times.quantile(0.99), 1024ns);
  EXPECT_EQ(times.quantile(1), forever);
}

}  // namespace
}  // namespace test

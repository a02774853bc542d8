// Topics and phases.
#include "actors/crowds.hpp"

#include "actors/lives.hpp"
#include "support/backends.hpp"

namespace test {
namespace {

using namespace ringlet;

RINGLET_LINKED_SUITE(Topics, cpu, cuda, cpu_tiny, cuda_tiny);

TEST_P(Topics, EverySubscriberGetsEverythingInOneOrder) {
  constexpr std::uint32_t each = 4;
  System system{options()};
  Inbox<News> inbox{system};
  const auto readers = system.spawn<Reader>(2000);
  const auto topic = system.topic<News>(2001);
  system.broadcast(readers, Follow{topic});
  system.broadcast(readers, Follow{topic});
  system.subscribe(topic, inbox.recipient()).get();
  system.wait_idle();

  system.broadcast(readers.slice(0, 3), Announce{topic, each});
  for (std::uint32_t i = 0; i < each; ++i) system.publish(topic, News{3, i});
  expect_all_handled(system);
  Reader expected;
  for (const News news : all_of(inbox)) expected.on(news);
  ASSERT_EQ(expected.count, 4 * each);
  ASSERT_EQ(expected.out_of_order, 0U);
  for (const Reader& reader : system.states(readers)) {
    ASSERT_EQ(reader.count, expected.count);
    ASSERT_EQ(reader.digest, expected.digest);
  }
}

TEST_P(Topics, ASubscriptionCoversWhatItsSenderPublishesBetweenItsEnds) {
  System system{options()};
  Inbox<News> inbox{system};
  const auto topic = system.topic<News>(100'000);
  system.publish(topic, News{0, 0});
  system.subscribe(topic, inbox.recipient());
  system.publish(topic, News{0, 1});
  system.unsubscribe(topic, inbox.recipient());
  system.publish(topic, News{0, 2});
  expect_all_handled(system);
  const auto seen = all_of(inbox);
  ASSERT_EQ(seen.size(), 1U);
  EXPECT_EQ(seen[0].sequence, 1U);
}

TEST_P(Topics, AFullOneRefusesUntilASubscriberLeavesOrEnds) {
  System system{options()};
  const auto readers = system.spawn<Reader>(4);
  const auto topic = system.topic<News>(2);
  system.subscribe(topic, readers[0]).get();
  system.subscribe(topic, readers[1]).get();
  EXPECT_THROW(system.subscribe(topic, readers[2]).get(), Undeliverable);
  EXPECT_THAT([&] { system.wait_idle(); }, ThrowsMessage<OutOfMemory>(HasSubstr("topic")));

  system.tell(readers[0], Follow{topic, false});
  system.stop(readers[1]);
  system.wait_idle();
  system.publish(topic, News{});
  system.wait_idle();
  system.subscribe(topic, readers[2]).get();
  system.subscribe(topic, readers[3]).get();
  system.publish(topic, News{});
  system.stop(topic);
  system.publish(topic, News{});
  system.wait_idle();
  const auto states = system.states(readers);
  EXPECT_EQ(states[0].count + states[1].count, 0U);
  EXPECT_EQ(states[2].count + states[3].count, 2U);
  EXPECT_EQ(system.dead_letters().no_receiver, 1U);
  EXPECT_THROW(system.topic<News>(0), InvalidArgument);
}

RINGLET_LINKED_SUITE(Phases, cpu, cuda, cpu_tiny, cuda_tiny);

/// The messages that one Ramble makes, itself included.
std::uint64_t visits_of(std::uint32_t hops) {
  return 1 + (hops == 0 ? 0 : (hops % 16 == 0 ? 2 : 1) * visits_of(hops - 1));
}

struct Walks {
  explicit Walks(const Options& options) : system(options) { system.broadcast(spinners, Spin{}); }
  ~Walks() { system.broadcast(spinners, Rest{}); }

  std::uint64_t visits() {
    std::uint64_t total = 0;
    for (const auto group : {left, right}) {
      for (const Rambler& rambler : system.states(group)) {
        total += rambler.visits;
        EXPECT_EQ(rambler.stragglers, 0U);
      }
    }
    return total;
  }

  System system;
  Group<Rambler> left = system.spawn<Rambler>(40);
  Group<Rambler> right = system.spawn<Rambler>(1500);
  Group<Spinner> spinners = system.spawn<Spinner>(20);
  Phase phase = system.phase(left, right);
};

TEST_P(Phases, TheHostIsToldWhenTheyAreQuietWhileOthersStayBusy) {
  Walks test{options()};
  std::uint64_t expected = 0;
  for (std::uint32_t round = 1; round <= 12; ++round) {
    const std::uint32_t hops = round * 7;
    test.system.tell(test.left[round], Ramble{test.right, round, hops});
    test.system.when_quiet(test.phase).get();
    ASSERT_EQ(test.visits(), expected += visits_of(hops));
  }
  EXPECT_FALSE(test.system.wait_idle(1ms));
}

TEST_P(Phases, AnActorStepsASimulationWithoutTheHost) {
  Walks test{options()};
  const auto conductor =
      test.system.spawn<Conductor>(1, {test.phase, test.left, test.right, 25, 20});
  EXPECT_EQ(test.system.ask(conductor[0], Conduct{}).get(), 25U);
  EXPECT_EQ(test.visits(), std::uint64_t{25} * test.left.size() * visits_of(20));
}

TEST_P(Phases, BufferWritesAreVisibleOnceTheyAreQuiet) {
  if (in_cluster()) GTEST_SKIP() << "other ranks cannot reach an ordinary buffer";
  constexpr std::uint32_t count = 1000;
  constexpr std::uint32_t rounds = 30;
  System system{options()};
  const auto fillers = system.spawn<Filler>(count);
  const auto cells = system.allocate<std::uint32_t>(count);
  const Phase phase = system.phase(fillers);
  const auto inspector = system.spawn<Inspector>(1, {phase, fillers, cells, rounds})[0];
  EXPECT_EQ(system.ask(inspector, Conduct{}).get(patience), count * rounds);

  system.broadcast(fillers, SetCell{cells, 777});
  system.when_quiet(phase).get();
  EXPECT_THAT(system.read(cells), testing::Each(777U));
}

TEST_P(Phases, BusyGroupsAreNeverQuietAndEveryWaiterIsToldOnceTheyAre) {
  Walks test{options()};
  const Phase busy = test.system.phase(test.left, test.spinners);
  auto first = test.system.when_quiet(busy);
  auto second = test.system.when_quiet(busy);
  EXPECT_FALSE(first.wait_for(20ms));
  EXPECT_FALSE(second.ready());
  test.system.broadcast(test.spinners, Rest{});
  first.get();
  second.get();
  expect_all_handled(test.system);
}

TEST_P(Phases, StoppingOneEndsItsWaiters) {
  Walks test{options()};
  const Phase busy = test.system.phase(test.spinners);
  auto waiter = test.system.when_quiet(busy, forever);
  test.system.stop(busy);
  EXPECT_THROW(waiter.get(patience), Undeliverable);
}

TEST_P(Phases, TheyTakeWholeGroupsAndPoolsAndOutliveThem) {
  System system{options()};
  const auto group = system.spawn<Rambler>(10);
  const auto pool = system.pool<Mortal>(10);
  EXPECT_THAT([&] { system.phase(group.slice(0, 9)); },
              ThrowsMessage<InvalidArgument>(HasSubstr("slice")));
  const Phase phase = system.phase(group, pool);
  system.tell_many(system.spawn(pool).get(), std::vector<Bump>(5000));
  system.when_quiet(phase).get();
  EXPECT_EQ(system.states(pool).at(0).value, 5000);
  system.stop(pool);
  system.when_quiet(phase).get();
  system.stop(phase);
  EXPECT_THROW(system.when_quiet(phase).get(), Undeliverable);

  for (int i = 0; i < 60; ++i) system.phase(group);
  EXPECT_THAT([&] { system.phase(group); }, ThrowsMessage<InvalidArgument>(HasSubstr("60 phases")));
}

}  // namespace
}  // namespace test

#include <gmock/gmock.h>

#include <thread>

#include "actors/collective.hpp"
#include "support/backends.hpp"
#include "support/scratch.hpp"

namespace test {
namespace {

using namespace ringlet;
using testing::HasSubstr;
using testing::Not;

RINGLET_LINKED_SUITE(Steps, cpu, cuda, cpu_tiny, cuda_tiny);

TEST_P(Steps, HandlersBroadcastsKeepTheirOrderWithTellsHoweverManyThereAre) {
  Options roomy = options();
  roomy.queue_bytes.reset();
  System system{roomy};
  for (const auto& [crier_count, rounds] : {std::pair{1U, 1U}, {1U, 9U}, {most_criers, 2U}}) {
    const auto hearers = system.spawn<Hearer>(200);
    system.broadcast(system.spawn<Crier>(crier_count), CallOut{hearers, rounds});
    expect_all_handled(system);
    for (const Hearer& hearer : system.states(hearers)) {
      ASSERT_EQ(hearer.wrong, 0U);
      ASSERT_THAT(std::span(hearer.heard, crier_count), testing::Each(3 * rounds));
    }
  }
}

TEST_P(Steps, QuietNeverComesWhileASlowHandlerHasYetToSend) {
  System system{options()};
  const auto arrivals = system.allocate<std::uint32_t>(1);
  const auto ponds = system.spawn<Pond>(500, {1, arrivals});
  const auto thrower = system.spawn<Thrower>(1, {ponds, arrivals, 150});
  system.tell(thrower[0], Quiet{system.phase(ponds)});
  expect_all_handled(system);
  EXPECT_EQ(system.states(thrower)[0].thrown, 150U);
  EXPECT_EQ(system.states(thrower)[0].early, 0U);
}

TEST_P(Steps, QuietComesAfterAllThatTheHostSentToAnyNode) {
  constexpr std::uint32_t count = 40'000;
  System system{options()};
  const auto arrivals = system.allocate<std::uint32_t>(1);
  const auto pond = system.spawn<Pond>(1, {1, arrivals}, on_last(system));
  // Each phase lives on another node, and most of the messages wait in a lane.
  for (std::uint32_t round = 1; round <= system.node_count(); ++round) {
    const Phase phase = system.phase(pond);
    system.tell_many(pond[0], std::vector(count, Ripple{0, 0}));
    system.when_quiet(phase).get();
    system.pause();
    EXPECT_EQ(system.read(arrivals)[0], round * count);
    system.resume();
  }
}

TEST_P(Steps, QuietAndReadsWaitForSlowMessagesThatOthersOvertake) {
  constexpr std::uint32_t slow = 6;
  System system{options()};
  const auto arrivals = system.allocate<std::uint32_t>(1);
  const auto pond = system.spawn<Pond>(1, {1, arrivals});
  const auto others = system.spawn<Pond>(2000, {1, system.allocate<std::uint32_t>(1)});
  const Phase phase = system.phase(pond);
  std::atomic<bool> done = false;
  const std::jthread noise{[&] {
    for (std::uint32_t i = 0; !done; ++i) {
      system.broadcast(others.slice(std::size_t{i} % 7 * 200, 200), Ripple{2, 0});
      std::this_thread::sleep_for(100us);
    }
  }};
  // On a GPU, each of these handlers outlasts a batch's time slice.
  for (std::uint32_t round = 1; round <= 6; ++round) {
    system.tell_many(pond[0], std::vector(slow, Ripple{0, 40'000}));
    if (round % 2 == 0) system.when_quiet(phase).get();
    if (round % 2 == 0) system.pause();
    EXPECT_EQ(system.read(arrivals)[0], round * slow);
    if (round % 2 == 0) system.resume();
  }
  done = true;
}

TEST_P(Steps, PublishedMessagesOfEachLengthArriveWholeAndInOrder) {
  System system{options()};
  const auto publish = [&]<std::uint32_t Padding>(Call<Padding> call, std::uint32_t subscribers) {
    const auto topic = system.topic<Call<Padding>>(subscribers);
    const auto hearers = system.spawn<Hearer>(subscribers);
    for (std::uint32_t i = 0; i < subscribers; ++i) system.subscribe(topic, hearers[i]);
    std::vector<Call<Padding>> calls;
    for (; call.number < 70; ++call.number) {
      std::ranges::fill(call.padding, call.number);
      calls.push_back(call);
    }
    system.tell_many(topic.recipient(), calls);
    for (const Hearer& hearer : system.states(hearers))
      ASSERT_EQ(std::pair(hearer.heard[0], hearer.wrong), std::pair(70U, 0U)) << Padding;
  };
  publish(Call<1>{}, 3);
  publish(Call<1>{}, 150);
  publish(Call<92>{}, 3);
  publish(Call<150>{}, 3);
}

TEST_P(Steps, AWaitForQuietThatTimesOutSaysSo) {
  System system{options()};
  const auto ponds = system.spawn<Pond>(10, {1, system.allocate<std::uint32_t>(1)});
  const Phase phase = system.phase(ponds);
  system.tell(ponds[0], Ripple{~0U, 0});
  EXPECT_THAT([&] { system.when_quiet(phase, 20ms).get(); },
              testing::ThrowsMessage<Timeout>(testing::AllOf(
                  HasSubstr("were not quiet within 0.02 s"), Not(HasSubstr("ask")))));
  auto pending = system.when_quiet(phase);
  system.shutdown(Shutdown::cancel);
  EXPECT_THROW(pending.get(), Error) << "cancelled messages do not make a phase quiet";
}

TEST_P(Steps, ABroadcastReachesJustTheLivingHoweverFewOrManyTheyAre) {
  const ScratchFolder scratch;
  const auto times_asked = [](System& system, auto actors) {
    return system.reduce(actors, FailAt{-1}, Reduce::sum).get();
  };
  // The second fills a shard's list of receivers several times.
  for (const auto& [capacity, count] : {std::pair{1U << 17, 12U}, {40'000U, 30'000U}}) {
    Options roomy = options();
    roomy.queue_bytes.reset();
    Keyed<KeyedHolder> keyed;
    Pool<Holder> pool;
    {
      System system{roomy};
      keyed = system.keyed<KeyedHolder>(capacity);
      pool = system.pool<Holder>(capacity);
      for (std::uint32_t key = 0; key < count; ++key) system.tell(keyed[key], Hold{1});
      for (std::uint32_t key = 0; key < count; key += 3) system.tell(keyed[key], Leave{});
      std::vector<Ref<Holder>> members;
      while (members.size() < 12) members.push_back(system.spawn(pool).get());
      for (std::size_t i = 0; i < 12; i += 3) system.tell(members[i], Leave{});
      system.broadcast(keyed, FailAt{-1});
      system.broadcast(pool, FailAt{-1});
      EXPECT_EQ(times_asked(system, keyed), 2 * (count / 3 * 2));
      EXPECT_EQ(times_asked(system, pool), 2 * 8U);
      expect_all_handled(system);
      system.checkpoint(scratch.path() / "few");
    }
    System system{roomy};
    system.restore<Holder, KeyedHolder>(scratch.path() / "few");
    system.tell(keyed[1], Leave{});
    system.tell(keyed[0], Hold{1});
    EXPECT_EQ(times_asked(system, keyed), 3 * (count / 3 * 2 - 1) + 1);
    EXPECT_EQ(times_asked(system, pool), 3 * 8U);
  }
}

}  // namespace
}  // namespace test

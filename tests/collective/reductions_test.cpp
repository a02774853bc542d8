#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <numeric>
#include <random>

#include "actors/collective.hpp"
#include "support/backends.hpp"
#include "support/scratch.hpp"

namespace test {
namespace {

using namespace ringlet;
using testing::HasSubstr;
using testing::ThrowsMessage;

RINGLET_LINKED_SUITE(Reductions, cpu, cuda, cpu_tiny, cuda_tiny);

/// Numbers of very different sizes, whose plain sum depends on their order.
std::vector<Holder> mixed_holders(std::size_t count) {
  std::mt19937_64 random{count};
  std::vector<Holder> holders(count);
  for (Holder& holder : holders) {
    holder.value = std::ldexp(static_cast<double>(random() % (1 << 30)) - (1 << 29),
                              -static_cast<int>(random() % 40));
  }
  return holders;
}

Affine composed(std::span<const Holder> holders) {
  Affine all;
  for (const Holder& holder : holders) all = ringlet_combine(all, holder.on(AsAffine{}));
  return all;
}

/// Every value is a multiple of 2^-39, so 128 bits hold the sum exactly.
double exact_sum(std::span<const Holder> holders) {
  __extension__ __int128 sum = 0;
  for (const Holder& holder : holders)
    sum += static_cast<decltype(sum)>(std::ldexp(holder.value, 39));
  return std::ldexp(static_cast<double>(sum), -39);
}

Keyed<KeyedHolder> keyed_holders(System& system, std::span<const Holder> holders,
                                 std::size_t capacity, bool backwards) {
  const auto keyed = system.keyed<KeyedHolder>(capacity);
  for (std::size_t i = 0; i < holders.size(); ++i) {
    const std::size_t key = backwards ? holders.size() - 1 - i : i;
    system.tell(keyed[key * 977], Hold{holders[key].value});
  }
  return keyed;
}

TEST_P(Reductions, GiveTheSumAndTheExtremesOfEachKindOfNumber) {
  System system{options()};
  for (const std::size_t count : {1U, 2U, 31U, 33U, 1025U, 33'001U}) {
    const std::vector<Holder> holders = mixed_holders(count);
    const auto group = system.spawn<Holder>(holders);
    const auto [least, most] = std::ranges::minmax(holders, {}, &Holder::value);
    std::int64_t ints = 0;
    std::uint64_t bytes = 0;
    std::uint8_t highest_byte = 0;
    std::uint64_t positives = 0;
    for (const Holder& holder : holders) {
      ints += holder.on(AsInt{});
      bytes += holder.on(AsByte{});
      highest_byte = std::max(highest_byte, holder.on(AsByte{}));
      positives += holder.value > 0 ? 1U : 0U;
    }
    EXPECT_DOUBLE_EQ(system.reduce(group, AsDouble{}, Reduce::sum).get(), exact_sum(holders));
    EXPECT_EQ(system.reduce(group, AsInt{}, Reduce::sum).get(), ints);
    EXPECT_EQ(system.reduce(group, AsByte{}, Reduce::sum).get(), bytes);
    EXPECT_EQ(system.reduce(group, IsAbove{0}, Reduce::sum).get(), positives);
    EXPECT_EQ(system.reduce(group, AsDouble{}, Reduce::minimum).get(), least.value);
    EXPECT_EQ(system.reduce(group, AsFloat{}, Reduce::maximum).get(), most.on(AsFloat{}));
    EXPECT_EQ(system.reduce(group, AsInt{}, Reduce::minimum).get(), least.on(AsInt{}));
    EXPECT_EQ(system.reduce(group, AsInt{}, Reduce::maximum).get(), most.on(AsInt{}));
    EXPECT_EQ(system.reduce(group, AsByte{}, Reduce::maximum).get(), highest_byte);
  }
  expect_all_handled(system);
}

TEST_P(Reductions, FloatsThatCancelOrAreNotFiniteGiveTheRightValue) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  constexpr double tiniest = std::numeric_limits<double>::denorm_min();
  constexpr double largest = std::numeric_limits<double>::max();
  System system{options()};
  const auto reduced = [&](std::initializer_list<double> values, auto how) {
    std::vector<Holder> holders;
    for (const double value : values) holders.push_back({{value}});
    return system.reduce(system.spawn<Holder>(holders), AsDouble{}, how).get();
  };
  EXPECT_EQ(reduced({1e20, 1, -1e20}, Reduce::sum), 1);
  EXPECT_EQ(reduced({largest, largest, -largest}, Reduce::sum), largest);
  EXPECT_EQ(reduced({largest, largest}, Reduce::sum), infinity);
  EXPECT_EQ(reduced({tiniest, 2 * tiniest, -0.0}, Reduce::sum), 3 * tiniest);
  EXPECT_EQ(reduced({-0.1}, Reduce::sum), -0.1);
  EXPECT_EQ(reduced({1, -infinity}, Reduce::sum), -infinity);
  EXPECT_TRUE(std::isnan(reduced({infinity, -infinity}, Reduce::sum)));
  EXPECT_TRUE(std::isnan(reduced({1, std::nan("")}, Reduce::sum)));
  EXPECT_TRUE(std::isnan(reduced({1, std::nan("")}, Reduce::minimum)));
  EXPECT_TRUE(std::isnan(reduced({-std::nan(""), 1}, Reduce::maximum)));
  EXPECT_EQ(reduced({-infinity, -infinity}, Reduce::maximum), -infinity);
  EXPECT_TRUE(std::signbit(reduced({0.0, -0.0}, Reduce::minimum)));
}

TEST_P(Reductions, CombineAGroupsAnswersInTheOrderOfTheirIndices) {
  System system{options()};
  const std::vector<Holder> holders = mixed_holders(70'001);
  const auto group = system.spawn<Holder>(holders);
  for (const auto& [first, count] : {std::pair{0U, 70'001U}, {5U, 1U}, {17U, 40U}, {300U, 2049U}}) {
    EXPECT_EQ(system.reduce(group.slice(first, count), AsAffine{}, Reduce::combine).get(),
              composed(std::span{holders}.subspan(first, count)));
  }
  expect_all_handled(system);
}

TEST_P(Reductions, FloatsHaveTheSameBitsOnAnyBackendAndPlacement) {
  const std::vector<Holder> holders = mixed_holders(3000);
  const auto results = [&](const Options& chosen, bool backwards) {
    System system{chosen};
    const auto group = system.spawn<Holder>(holders);
    const auto keyed = keyed_holders(system, holders, backwards ? 3000 : 40'000, backwards);
    const auto named = system.keyed<NamedHolder>(3000);
    const auto pool = system.pool<Holder>(3000);
    for (std::size_t i = 0; i < 300; ++i) {
      const std::size_t at = backwards ? 299 - i : i;
      system.tell(named[std::to_string(at)], Hold{holders[at].value});
      EXPECT_TRUE(system.spawn(pool, holders[at]).get());
    }
    return std::tuple{system.reduce(group, AsMoments{}, Reduce::combine).get(),
                      system.reduce(keyed, AsMoments{}, Reduce::combine).get(),
                      system.reduce(named, AsMoments{}, Reduce::combine).get(),
                      system.reduce(keyed, AsAffine{}, Reduce::combine).get(),
                      system.reduce(group, AsDouble{}, Reduce::sum).get(),
                      system.reduce(keyed, AsDouble{}, Reduce::sum).get(),
                      system.reduce(pool, AsDouble{}, Reduce::sum).get(),
                      system.reduce(pool, AsMoments{}, Reduce::combine).get().count};
  };
  Options roomy = options();
  roomy.queue_bytes.reset();
  const auto here = results(roomy, true);
  EXPECT_EQ(here, results({.backend = Backend::cpu, .cpu_threads = 1}, false));
  EXPECT_EQ(std::get<1>(here).count, 3000U);
  EXPECT_EQ(std::get<2>(here).count, 300U);
  EXPECT_EQ(std::get<4>(here), std::get<5>(here));
  EXPECT_EQ(std::get<7>(here), 300U);
}

TEST_P(Reductions, KeepTheirPlaceAmongTheSendersMessages) {
  System system{options()};
  const auto group = system.spawn<Holder>(500);
  std::vector<Future<std::int64_t>> sums;
  for (int round = 1; round <= 60; ++round) {
    system.broadcast(group, Hold{1.0 * round});
    system.tell(group[7], Hold{0});
    sums.push_back(system.reduce(group, AsInt{}, Reduce::sum));
  }
  for (std::size_t i = 0; i < sums.size(); ++i) EXPECT_EQ(sums[i].get(), 499 * (i + 1));
  expect_all_handled(system);
}

TEST_P(Reductions, TeamsAndDedicatedActorsAnswerToo) {
  System system{options()};
  const auto warps = system.spawn<TeamHolder<TeamSize::warp>>(3000);
  const auto dedicated = system.spawn<TeamHolder<TeamSize::dedicated>>(2);
  EXPECT_EQ(system.reduce(warps, AsInt{}, Reduce::sum).get(), 3000 * 4950U);
  EXPECT_EQ(system.reduce(dedicated, AsInt{}, Reduce::sum).get(), 2 * 4950U);
}

TEST_P(Reductions, WithNobodyToAskOnlyASumHasAValue) {
  System system{options()};
  const auto group = system.spawn<Holder>(10);
  const auto pool = system.pool<Holder>(10);
  const auto no_result = ThrowsMessage<Undeliverable>(HasSubstr("reduction has no result"));
  EXPECT_EQ(system.reduce(group.slice(10, 0), AsInt{}, Reduce::sum).get(), 0);
  EXPECT_EQ(system.reduce(pool, AsDouble{}, Reduce::sum).get(), 0);
  EXPECT_THAT([&] { system.reduce(pool, AsInt{}, Reduce::minimum).get(); }, no_result);
  EXPECT_THAT([&] { system.reduce(pool, AsAffine{}, Reduce::combine).get(); }, no_result);
  EXPECT_THROW(system.reduce(Group<Holder>{}, AsInt{}, Reduce::sum).get(), InvalidArgument);
  system.stop(pool);
  system.stop(group);
  EXPECT_THAT([&] { system.reduce(pool, AsInt{}, Reduce::sum).get(); }, no_result);
  EXPECT_THAT([&] { system.reduce(group, AsInt{}, Reduce::sum).get(); }, no_result);
}

TEST_P(Reductions, OneFailureOrOneEndedActorIsTheOutcome) {
  System system{options()};
  const auto group =
      system.spawn<Holder>(900, {}, {.on_failure = OnFailure::resume, .log_failures = false});
  const auto pollster = system.spawn<Pollster>(1, {}, on_last(system));
  const auto polled = [&](double value) {
    system.tell(pollster[0], PollFailing{group, value});
    system.wait_idle();
    return system.states(pollster)[0];
  };
  for (const std::uint32_t index : {0U, 899U}) {
    system.tell(group[index], Hold{index + 1.0});
    EXPECT_THAT([&] { system.reduce(group, FailAt{index + 1.0}, Reduce::sum).get(); },
                ThrowsMessage<ActorFailed>(HasSubstr("it holds that value")));
    const Pollster failed = polled(index + 1.0);
    EXPECT_EQ(failed.outcome, Outcome::failed);
    EXPECT_EQ(failed.code, 7);
  }
  EXPECT_EQ(polled(-1).times_asked, 5 * 900U);
  system.tell(group[450], Leave{});
  EXPECT_THROW(system.reduce(group, AsInt{}, Reduce::sum).get(), Undeliverable);
  EXPECT_EQ(polled(-1).outcome, Outcome::undeliverable);
}

void expect_right_polls(System& system, Group<Pollster> pollsters,
                        std::span<const Holder> holders) {
  expect_all_handled(system);
  for (const Pollster& pollster : system.states(pollsters)) {
    EXPECT_EQ(pollster.finished, pollster.poll.rounds);
    EXPECT_EQ(pollster.wrong, 0U);
    EXPECT_EQ(pollster.composed, composed(holders));
    EXPECT_EQ(pollster.moments,
              system.reduce(pollster.poll.keyed, AsMoments{}, Reduce::combine).get());
  }
}

TEST_P(Reductions, ManyHandlersReduceAtOnce) {
  System system{options()};
  const std::vector<Holder> holders = mixed_holders(200);
  const auto pollsters = system.spawn<Pollster>(12);
  const Poll poll{system.spawn<Holder>(holders), keyed_holders(system, holders, 200, false), 10};
  system.wait_idle();
  system.broadcast(pollsters, poll);
  expect_right_polls(system, pollsters, holders);
}

TEST_P(Reductions, ThoseUnderWaySurviveCheckpointsAndMoves) {
  const ScratchFolder scratch;
  const std::vector<Holder> holders = mixed_holders(400);
  constexpr int cuts = 5;
  const auto file = [&](int cut) { return scratch.path() / std::to_string(cut); };
  Group<Pollster> pollsters;
  {
    System system{options()};
    pollsters = system.spawn<Pollster>(4);
    const Poll poll{system.spawn<Holder>(holders), keyed_holders(system, holders, 400, false), 60};
    system.wait_idle();
    system.broadcast(pollsters, poll);
    for (int cut = 0; cut < cuts; ++cut) {
      auto of_host = system.reduce(poll.group, AsAffine{}, Reduce::combine);
      system.checkpoint(file(cut));
      system.move(poll.group.slice(50 * static_cast<std::size_t>(cut), 100), on_last(system));
      EXPECT_EQ(of_host.get(), composed(holders));
    }
    expect_right_polls(system, pollsters, holders);
  }
  for (int cut = 0; cut < cuts; ++cut) {
    System system{cut % 2 == 0 ? options() : Options{.backend = Backend::cpu, .cpu_threads = 2}};
    system.restore<Holder, KeyedHolder, Pollster>(file(cut));
    expect_right_polls(system, pollsters, holders);
  }
}

TEST_P(Reductions, OneWhoseQuestionIsLostStillEnds) {
  Options capped = options();
  capped.queue_bytes = 1 << 20;
  System system{capped};
  const auto pollster = system.spawn<Pollster>(1);
  system.tell(pollster[0], PollInFlood{system.spawn<Holder>(300), 8, 20'000});
  EXPECT_THROW(system.wait_idle(), OutOfMemory);
  EXPECT_TRUE(eventually([&] { return states_now(system, pollster)[0].finished == 8; }));
  EXPECT_EQ(states_now(system, pollster)[0].outcome, Outcome::undeliverable);
}

RINGLET_SUITE(ReductionMemory, cpu, cuda);

TEST_P(ReductionMemory, GrowsForManyAnswers) {
  System system{options()};
  const auto group = system.spawn<Holder>(1'500'000, {{3}});
  EXPECT_EQ(system.reduce(group, AsInt{}, Reduce::sum).get(), 4'500'000);
}

TEST_P(ReductionMemory, ACapThatIsTooSmallIsALossAndMemoryIsReused) {
  Options capped = options();
  capped.heap_bytes = 1 << 20;
  System system{capped};
  const auto group = system.spawn<Holder>(200'000, {{1}});
  for (int i = 0; i < 20; ++i)
    EXPECT_EQ(system.reduce(group.slice(0, 40'000), AsInt{}, Reduce::sum).get(), 40'000);
  EXPECT_THAT([&] { system.reduce(group, AsInt{}, Reduce::sum).get(); },
              ThrowsMessage<Undeliverable>(HasSubstr("heap_bytes")));
  EXPECT_THROW(system.wait_idle(), OutOfMemory);
}

}  // namespace
}  // namespace test

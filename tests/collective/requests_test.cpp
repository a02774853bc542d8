#include "actors/requests.hpp"

#include <gtest/gtest.h>

#include "support/backends.hpp"

namespace test {
namespace {

using namespace ringlet;

RINGLET_LINKED_SUITE(Rearming, cpu, cuda);

TEST_P(Rearming, AHandlersNextDeadlineHoldsWhetherItIsEarlierOrLaterThanItsLast) {
  constexpr std::uint32_t count = 3000;
  System system{options()};
  const auto consulters = system.spawn<Consulter>(count, {system.spawn<Consultant>(count)});
  system.ask_many(consulters, 0U).get();
  for (const Consulter& consulter : system.states(consulters)) {
    ASSERT_EQ(consulter.steps, 6U);
    ASSERT_EQ(consulter.early, 0U);
  }
}

RINGLET_LINKED_SUITE(Overwriting, cpu, cuda, cpu_tiny, cuda_tiny);

TEST_P(Overwriting, AnAskThatSendsIsAnsweredWhetherItReturnsAValueOrNoneOrFails) {
  constexpr std::uint32_t keys = 7;
  constexpr std::uint64_t numbers = 120;
  System system{options()};
  const auto sequences = system.keyed<Sequence>(keys);
  const auto passers = system.keyed<Passer>(
      keys, {sequences}, {.supervision = {.on_failure = OnFailure::resume, .log_failures = false}});
  std::vector<Future<void>> voids;
  std::vector<Future<std::uint64_t>> values;
  for (std::uint64_t number = 1; number < numbers; number += 2) {
    for (std::uint32_t key = 0; key < keys; ++key) {
      const bool fails = key % 3 == 0;
      voids.push_back(system.ask(passers[key], PassOn<void>{number, fails}));
      values.push_back(system.ask(passers[key], PassOn<std::uint64_t>{number + 1, fails}));
    }
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i % keys % 3 == 0) {
      EXPECT_THROW(voids[i].get(), ActorFailed);
      EXPECT_THROW(values[i].get(), ActorFailed);
    } else {
      voids[i].get();
      EXPECT_EQ(values[i].get(), i / keys * 2 + 2);
    }
  }
  expect_all_handled(system);
  ASSERT_EQ(system.states(sequences).size(), keys);
  for (const Sequence& sequence : system.states(sequences)) EXPECT_EQ(sequence.last, numbers);
}

}  // namespace
}  // namespace test

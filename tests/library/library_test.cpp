#include <cmath>

#include "algorithms.hpp"
#include "dice.hpp"
#include "maths.hpp"
#include "support/backends.hpp"
#include "text.hpp"
#include "values.hpp"

namespace library {
namespace {

using namespace test;

void expect_same(const Findings& got, const Findings& wanted) {
  ASSERT_EQ(got.size, wanted.size);
  for (std::size_t i = 0; i < got.size; ++i) {
    const auto& [bits, tolerance, line] = wanted.all.at(i);
    if (tolerance == 0) {
      EXPECT_EQ(got.all[i].bits, bits) << "found on line " << line;
    } else {
      const auto real = std::bit_cast<double>(bits);
      EXPECT_NEAR(std::bit_cast<double>(got.all[i].bits), real, tolerance * (1 + std::abs(real)))
          << "found on line " << line;
    }
  }
}

/// Gives each message to an actor and to its twin on the host. Then it gives them again to the
/// actor's state on the host, which shows that the host can read what the actor wrote.
template <class Actor, class Message>
void expect_as_on_the_host(const ringlet::Options& options, const std::vector<Message>& messages,
                           Actor twin = {}) {
  ringlet::System system{options};
  const auto actors = system.spawn<Actor>(1, twin);
  for (const Message& message : messages)
    expect_same(system.ask(actors[0], message).get(), twin.on(message));
  Actor returned = system.states(actors).at(0);
  for (const Message& message : messages) expect_same(returned.on(message), twin.on(message));
}

RINGLET_SUITE(StandardLibrary, cpu, cuda);

TEST_P(StandardLibrary, AlgorithmsLeaveEquivalentElementsAndRoundSumsAsOnTheHost) {
  std::vector<Numbers> inputs(3);
  for (std::size_t i = 0; i < inputs[0].size(); ++i) {
    inputs[0][i] = static_cast<int>((i * i * 31 + 7) % 199);
    inputs[1][i] = static_cast<int>(std::min(i, 99 - i) * 4);
    inputs[2][i] = static_cast<int>(i % 10);
  }
  expect_as_on_the_host<Sorter>(options(), inputs);
}

TEST_P(StandardLibrary, RandomNumbersContinueFromTheHostsState) {
  Dice dice;
  dice.on(Reseed{5});
  dice.on(Roll{});
  expect_as_on_the_host(options(), std::vector<Roll>(3), dice);
}

TEST_P(StandardLibrary, TheHostContinuesFromAnActorsSeedsAndParameters) {
  ringlet::System system{options()};
  const auto dice = system.spawn<Dice>(1);
  system.ask(dice[0], Reseed{11}).get();
  Dice twin;
  twin.on(Reseed{11});
  Dice returned = system.states(dice).at(0);
  EXPECT_EQ(returned.twister, twin.twister);
  for (int i = 0; i < 20; ++i) expect_same(returned.on(Roll{}), twin.on(Roll{}));
}

TEST_P(StandardLibrary, ValueTypesHaveTheHostsBytesAndResults) {
  expect_as_on_the_host<Keeper>(options(), std::vector{3, 4, 9});
}

TEST_P(StandardLibrary, TextIsSearchedAndParsedAsOnTheHost) {
  expect_as_on_the_host<Reader>(
      options(), std::vector<Line>{{"banana split"}, {" -0x1F and 1 b"}, {"99999999999999999999"}});
}

TEST_P(StandardLibrary, MixedTypesGlmAndHalvesComputeAsOnTheHost) {
  expect_as_on_the_host<Body>(options(), std::vector{3, 7});
}

}  // namespace
}  // namespace library

#include <gmock/gmock.h>

#include <random>

#include "actors/collective.hpp"
#include "support/backends.hpp"

namespace test {
namespace {

using namespace ringlet;

RINGLET_LINKED_SUITE(Combining, cpu, cuda, cpu_tiny, cuda_tiny);

TEST_P(Combining, TotalsAndMinimaAreThoseOfTheSeparateMessages) {
  constexpr std::uint32_t donor_count = 600;
  // With 300 receivers, they collide in the table and the outbox overflows.
  for (const std::uint32_t keys : {1U, 3U, 300U}) {
    Options roomy = options();
    roomy.queue_bytes.reset();
    System system{roomy};
    const auto donors = system.spawn<Donor>(donor_count);
    const auto tills = system.spawn<Till>(keys);
    const auto keyed = system.keyed<KeyedTill>(keys);
    system.broadcast(donors, Give{tills, keyed, keys, 2});
    expect_all_handled(system);
    for (const Till& till : system.states(tills)) EXPECT_EQ(till.totals[0], 2 * donor_count);
    std::vector<std::uint32_t> lowest;
    for (const KeyedTill& till : system.states(keyed)) lowest.push_back(till.lowest);
    std::ranges::sort(lowest);
    ASSERT_EQ(lowest.size(), keys);
    for (std::uint32_t key = 0; key < keys; ++key) EXPECT_EQ(lowest[key], 1000 * key + 5);
  }
}

TEST_P(Combining, AFunctionForReductionsMergesNoTells) {
  System system{options()};
  const auto tills = system.spawn<Till>(1);
  system.broadcast(system.spawn<Donor>(1000), TellAffine{tills[0]});
  expect_all_handled(system);
  EXPECT_EQ(system.states(tills)[0].handled, 1000U);
}

TEST_P(Combining, AMergedMessageKeepsItsOrderWithEachSendersOtherMessages) {
  System system{options()};
  // Each class but the first has one donor, whose audits are right only if its order is kept.
  std::vector<Donor> initial(700);
  for (std::uint32_t each = 1; each < donor_classes; ++each)
    initial[std::size_t{each} * 90].donor_class = each;
  const auto donors = system.spawn<Donor>(initial);
  const auto tills = system.spawn<Till>(1);
  std::mt19937 random{1};
  for (int round = 0; round < 40; ++round) {
    const auto plan = [&] {
      return GiveAndAudit{tills[0], static_cast<std::uint8_t>(random()),
                          static_cast<std::uint8_t>(1 + random() % 4)};
    };
    std::vector<std::uint32_t> indices;
    std::vector<GiveAndAudit> plans;
    while (plans.size() < 300) {
      indices.push_back(
          static_cast<std::uint32_t>(random() % 2 == 0 ? random() % 8 * 90 : random() % 700));
      plans.push_back(plan());
    }
    system.tell_many(donors, indices, plans);
    system.broadcast(donors, plan());
  }
  expect_all_handled(system);
  std::array<std::int32_t, donor_classes> given{};
  for (const Donor& donor : system.states(donors)) given[donor.donor_class] += donor.given;
  const Till till = system.states(tills)[0];
  EXPECT_EQ(till.failed_audits, 0U);
  EXPECT_THAT(till.totals, testing::ElementsAreArray(given));
}

RINGLET_SUITE(CombiningRates, cpu, cuda);

TEST_P(CombiningRates, AGatherTravelsAsFewMessages) {
  constexpr std::uint32_t donor_count = 100'000;
  System system{options()};
  const auto tills = system.spawn<Till>(1);
  system.broadcast(system.spawn<Donor>(donor_count), GiveAndAudit{tills[0], 1, 1});
  expect_all_handled(system);
  const Till till = system.states(tills)[0];
  EXPECT_EQ(till.totals[0], donor_count);
  // A CPU's batch may end after one handler if its thread is descheduled, but not one in four.
  EXPECT_LT(till.handled, donor_count / 4);
}

}  // namespace
}  // namespace test

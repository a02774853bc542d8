// Direct asks to a dedicated actor. On a lone GPU, whichever warp sees one first handles it.
#include "actors/herald.hpp"
#include "support/backends.hpp"

namespace test {
namespace {

using ringlet::Placement;

RINGLET_LINKED_SUITE(DirectAsks, cpu, cuda, cuda_tiny);

TEST_P(DirectAsks, WhatTheirHandlersSendKeepsItsOrder) {
  ringlet::System system{options()};
  const auto last = static_cast<ringlet::NodeIndex>(system.node_count() - 1);
  const auto town = system.spawn<Townsman>(1, Placement::on(last));
  auto herald = system.sender(system.spawn<Herald>(1, Herald{town[0]}, Placement::on(0))[0]);
  const std::uint32_t asks = in_cluster() ? 100 : 1000;
  for (std::uint32_t i = 1; i <= asks; ++i) ASSERT_EQ(herald.ask(Proclaim{}).get(), 2 * i);
  expect_all_handled(system);
  const Townsman townsman = system.states(town)[0];
  EXPECT_EQ(townsman.heard, 2 * asks);
  EXPECT_EQ(townsman.out_of_order, 0U);
}

TEST_P(DirectAsks, EachFailureIsReportedCountedAndSampledOnce) {
  ringlet::Options chosen = options();
  chosen.sample_every = 1;
  ringlet::System system{chosen};
  auto herald = system.sender(system.spawn<Herald>(1)[0]);
  constexpr std::uint64_t asks = 20;
  for (std::uint64_t i = 0; i < asks; ++i)
    ASSERT_THROW(herald.ask(Stumble{}).get(), ringlet::ActorFailed);
  expect_all_handled(system);
  const ringlet::ActorMetrics metrics = system.metrics().of("test::Herald");
  EXPECT_EQ(metrics.handled, asks);
  EXPECT_EQ(metrics.failures, asks);
  EXPECT_EQ(metrics.handler_time.count(), asks);
}

}  // namespace
}  // namespace test

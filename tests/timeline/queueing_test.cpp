#include "timeline/common.hpp"

namespace test {
namespace {

RINGLET_LINKED_SUITE(QueueingNetworks, cpu, cuda);

// By Jackson's theorem each station is an M/M/1 queue. Its arrival rate solves the traffic
// equations, and with the load rho it holds rho / (1 - rho) customers on average.
TEST_P(QueueingNetworks, HaveTheirClosedFormMeans) {
  constexpr std::size_t networks = 400;
  constexpr Tick warm = 1'000'000;
  constexpr Tick end = 6'000'000;
  const Station ring[] = {{20'000, 4'000, 0.8}, {50'000, 6'000, 0.5}, {100'000, 9'000, 0.25}};
  double rates[3] = {};
  for (int round = 0; round < 100; ++round) {
    for (std::size_t i = 0; i < 3; ++i)
      rates[i] = 1 / ring[i].mean_gap + ring[(i + 2) % 3].goes_on * rates[(i + 2) % 3];
  }
  std::vector<Station> initial;
  for (std::size_t i = 0; i < networks; ++i) initial.insert(initial.end(), ring, ring + 3);

  System system{options()};
  const auto stations = system.spawn<Station>(initial, Placement::hash());
  Timeline timeline = system.timeline({.lookahead = Station::travel}, stations);
  timeline.run_until(warm).get();
  std::vector<Station> before = system.states(stations);
  timeline.run_until(end).get();
  std::vector<Station> after = system.states(stations);

  for (std::size_t place = 0; place < 3; ++place) {
    double customers = 0;
    double rate = 0;
    for (std::size_t i = place; i < after.size(); i += 3) {
      before[i].settle(warm);
      after[i].settle(end);
      customers += static_cast<double>(after[i].customer_ticks - before[i].customer_ticks) /
                   networks / (end - warm);
      rate += static_cast<double>(after[i].served - before[i].served) / networks / (end - warm);
    }
    const double load = rates[place] * ring[place].mean_service;
    EXPECT_NEAR(rate / rates[place], 1, 0.015) << place;
    EXPECT_NEAR(customers / (load / (1 - load)), 1, 0.04) << place;
  }
}

}  // namespace
}  // namespace test

#include "children.hpp"
#include "relays.hpp"
#include "rows.hpp"

namespace bench {
namespace {

ringlet::Options two_nodes(bool peer_access) {
  return {.nodes = {{ringlet::Backend::cuda}, {ringlet::Backend::cuda}},
          .peer_access = peer_access};
}

}  // namespace

std::vector<Row> measure_peers() {
  std::vector<Row> rows{
      {"peer_random", random_rate(two_nodes(true)) / 1e9, random_rate(on_gpu) / 1e9, "G/s"},
      {"  through pinned memory", random_rate(two_nodes(false)) / 1e9, 0, "G/s"}};

  ringlet::System system{two_nodes(true)};
  const auto far = system.spawn<Accumulator>(actor_count, ringlet::Placement::on(1));
  std::uint64_t sent = 0;
  const Latencies asks = time_round_trips(sustained / 2, [&](std::uint32_t i) {
    require(system.ask(far[0], Add{i}).get() == (sent += i), "an answer from the second node");
  });
  rows.push_back({"  ask to the second node", asks.p50, 0, "us"});

  const std::vector adds(actor_count, Add{1});
  const auto start = Clock::now();
  std::uint64_t rounds = 0;
  for (; Clock::now() - start < sustained; ++rounds) system.tell_many(far, adds);
  system.wait_idle();
  rows.push_back({"  bulk tells from a thread",
                  static_cast<double>(rounds * actor_count) / seconds_since(start) / 1e6, 0,
                  "M/s"});

  const auto relays = system.spawn<Relay>(actor_count, ringlet::Placement::on(0));
  constexpr std::uint32_t hops = 5000;
  system.broadcast(relays, Wander{1, hops});
  rows.push_back(
      {"move_pause_ms", system.move(relays, ringlet::Placement::blocks()).count() / 1e6, 0, "ms"});
  system.wait_idle();
  std::uint64_t visits = 0;
  for (const Relay& relay : system.states(relays)) visits += relay.visits;
  require(visits == std::uint64_t{actor_count} * (hops + 1), "the visits of relays that moved");
  require(system.states(far.slice(1, 1))[0].total == rounds, "a total on the second node");
  return rows;
}

std::vector<Row> measure_cluster() {
  const auto rates = numbers_from({"mpirun", "--allow-run-as-root", "--bind-to", "none", "-n", "2",
                                   beside_this_program("ringlet-bench-cluster")});
  return {{"cluster", rates[0] / 1e6, rates.at(1) / 1e6, "M/s"}};
}

}  // namespace bench

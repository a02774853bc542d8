#include "baselines.hpp"
#include "children.hpp"
#include "relays.hpp"
#include "rows.hpp"
#include "senders.hpp"

namespace bench {
namespace {

using ringlet::Placement;

ringlet::Options two_nodes(bool peer_access = true) {
  return {.nodes = {{ringlet::Backend::cuda}, {ringlet::Backend::cuda}},
          .peer_access = peer_access};
}

Latencies time_asks(ringlet::System& system, ringlet::Ref<Accumulator> actor,
                    std::chrono::duration<double> how_long) {
  std::uint64_t sent = system.ask(actor, Add{0}).get();
  return time_round_trips(how_long, [&](std::uint32_t i) {
    require(system.ask(actor, Add{i}).get() == (sent += i), "an answer from a node");
  });
}

/// The median time of an ask to the system's last node.
double ask_micros(const ringlet::Options& options) {
  ringlet::System system{options};
  const auto actor = system.spawn<Accumulator>(1, Placement::on(system.node_count() - 1))[0];
  return time_asks(system, actor, sustained / 4).p50;
}

/// The worst p99 of asks to node 0, over several handlers of 100 ms on node 1.
double isolated_ask_micros() {
  constexpr Spin spin{100'000'000};
  ringlet::System system{two_nodes()};
  const auto actor = system.spawn<Accumulator>(1, Placement::on(0))[0];
  const auto spinner = system.spawn<Spinner>(1, Placement::on(1))[0];
  double worst = 0;
  for (int round = 0; round < 5; ++round) {
    auto spun = system.ask(spinner, spin);
    worst = std::max(worst, time_asks(system, actor, std::chrono::milliseconds{90}).p99);
    require(spun.get() >= spin.nanoseconds, "the length of the long handler");
  }
  return worst;
}

double move_pause_millis() {
  ringlet::System system{two_nodes()};
  const auto relays = system.spawn<Relay>(actor_count, Placement::on(0));
  constexpr std::uint32_t hops = 5000;
  system.broadcast(relays, Wander{1, hops});
  // Every relay has had the broadcast, so each token is a message of its own.
  require(system.states(relays.slice(actor_count - 1, 1))[0].visits != 0, "the relays' start");
  const ringlet::Duration pause = system.move(relays, Placement::blocks());
  system.wait_idle();
  require(visits_to(system, relays) == std::uint64_t{actor_count} * (hops + 1),
          "the visits of relays that moved");
  return std::chrono::duration<double, std::milli>{pause}.count();
}

}  // namespace

std::vector<Row> measure_links() {
  // A message that crosses is written to pinned memory once, and read from it once.
  const double link = std::min(baseline::link_bytes_per_second(baseline::Toward::gpu),
                               baseline::link_bytes_per_second(baseline::Toward::host)) /
                      sizeof(ringlet::detail::Word);
  return {{"peer_random", random_rate(two_nodes()) / 1e9, random_rate(on_gpu) / 1e9, "G/s"},
          {"pinned_random", random_rate(two_nodes(false)) / 2 / 1e9, link / 1e9, "G/s"}};
}

std::vector<Row> measure_peers() {
  const auto bulk_rate = [](const ringlet::Options& options, const Placement& placement) {
    return ingress_rate<Accumulator>({.options = options, .threads = 1, .placement = placement},
                                     tell_in_bulk) /
           1e6;
  };
  const double lone = bulk_rate(on_gpu, Placement::on(0));
  return {{"peer_in", bulk_rate(two_nodes(), Placement::on(1)), lone, "M/s"},
          {"  to both nodes", bulk_rate(two_nodes(), Placement::blocks()), lone, "M/s"},
          {"peer_ask", ask_micros(two_nodes()), ask_micros(on_gpu), "us"},
          {"peer_isolation_us", isolated_ask_micros(), 0, "us"},
          {"move_pause_ms", move_pause_millis(), 0, "ms"}};
}

std::vector<Row> measure_cluster() {
  const auto rates = numbers_from({"mpirun", "--allow-run-as-root", "--bind-to", "none", "-n", "2",
                                   beside_this_program("ringlet-bench-cluster")});
  return {{"cluster", rates[0] / 1e6, rates.at(1) / 1e6, "M/s"}};
}

}  // namespace bench

// How rates and memory go with the number of actors and of threads.
#include "foreign/calls.hpp"
#include "relays.hpp"
#include "rows.hpp"
#include "senders.hpp"

namespace bench {

std::vector<Row> measure_scaling_actors() {
  std::vector<Row> rows;
  for (std::uint32_t actors = 1000; actors <= 100'000'000; actors *= 10) {
    const std::size_t before = foreign::free_device_bytes();
    ringlet::System system{on_gpu};
    const auto relays = system.spawn<Relay>(actors);
    const auto starters = relays.slice(0, std::min(actors, actor_count));
    const double rate = relay_rate(
        system, relays, starters.size(),
        [&](std::uint32_t hops) {
          system.broadcast(starters, Roam{{1, hops}});
        },
        50, sustained / 4);
    rows.push_back({"actors", rate / 1e9, 0, "G/s", actors});
    rows.push_back({"memory", static_cast<double>(before - foreign::free_device_bytes()) / 1e6, 0,
                    "MB", actors});
  }
  return rows;
}

std::vector<Row> measure_scaling_threads() {
  std::vector<Row> rows;
  for (const std::uint32_t threads : {1U, 2U, 4U, 8U, 11U, 14U}) {
    const Inflow inflow{.options = on_gpu, .threads = threads, .how_long = sustained / 4};
    rows.push_back(
        {"threads, tell", ingress_rate<Accumulator>(inflow, tell_singly) / 1e9, 0, "G/s", threads});
    rows.push_back({"threads, tell_many", ingress_rate<Accumulator>(inflow, tell_in_bulk) / 1e9, 0,
                    "G/s", threads});
  }
  return rows;
}

}  // namespace bench

// What it costs to watch the load of `random`.
#include <future>

#include "relays.hpp"
#include "rows.hpp"

namespace bench {

std::vector<Row> measure_metrics() {
  ringlet::System system{on_gpu};
  const auto rate = [&] {
    const auto relays = system.spawn<Relay>(actor_count);
    return relay_rate(
        system, relays, actor_count,
        [&](std::uint32_t hops) {
          system.broadcast(relays, Wander{1, hops});
        },
        200);
  };

  auto running = std::async(std::launch::async, rate);
  std::vector<double> reads;
  while (running.wait_for(std::chrono::milliseconds{100}) != std::future_status::ready) {
    const auto start = Clock::now();
    require(!system.metrics().nodes.empty(), "the metrics");
    reads.push_back(seconds_since(start));
  }
  const double watched = running.get();

  system.start_trace();
  const double traced = rate();
  ringlet::Options unsampled = on_gpu;
  unsampled.sample_every = 0;
  return {
      {"random, with metrics read / unsampled", watched / 1e9, random_rate(unsampled) / 1e9, "G/s"},
      {"  a call of metrics()", median(reads) * 1e3, 0, "ms"},
      {"random, with every message traced", traced / 1e9, 0, "G/s"}};
}

}  // namespace bench

#include <thread>

#include "actors.hpp"
#include "foreign/calls.hpp"
#include "rows.hpp"
#include "timing.hpp"

namespace bench {

std::vector<Row> measure_neighbours() {
  ringlet::System system{on_gpu};
  const auto relays = system.spawn<Relay>(actor_count);
  system.broadcast(relays, Wander{1, 0xFFFFFFFF});

  std::vector<Row> rows{{"neighbour_ms", 0, 0, "ms"}};
  for (const foreign::Call& call : foreign::blocking_calls()) {
    call.prepare();
    std::this_thread::sleep_for(std::chrono::milliseconds{50});
    const auto start = Clock::now();
    call.run();
    const double millis = seconds_since(start) * 1e3;
    rows.push_back({"  " + call.name, millis, 0, "ms"});
    rows[0].measured = std::max(rows[0].measured, millis);
  }

  system.shutdown(ringlet::Shutdown::cancel);
  require(system.dead_letters().cancelled == actor_count, "the load did not last to the end");
  return rows;
}

}  // namespace bench

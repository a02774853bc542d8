// What it costs to have a system: memory, and the time to start, to spawn and to wake.
#include <thread>

#include "actors.hpp"
#include "foreign/calls.hpp"
#include "rows.hpp"
#include "timing.hpp"

namespace bench {
namespace {

/// `run()` gives a time.
template <class Run>
double median_of(std::size_t runs, Run run) {
  std::vector<double> times(runs);
  std::generate(times.begin(), times.end(), run);
  return median(times);
}

double seconds_to_start() {
  const auto start = Clock::now();
  ringlet::System system{on_gpu};
  require(system.ask(system.spawn<Accumulator>(1)[0], Add{7}).get() == 7, "the first answer");
  return seconds_since(start);
}

double device_bytes_for(std::uint32_t actors) {
  const std::size_t before = foreign::free_device_bytes();
  ringlet::System system{on_gpu};
  const auto relays = system.spawn<Relay>(actors);
  system.broadcast(relays, Stride{0, 0});
  system.wait_idle();
  require(system.states(relays.slice(actors - 1, 1))[0].visits == 1, "the last actor's visits");
  return static_cast<double>(before - foreign::free_device_bytes());
}

}  // namespace

std::vector<Row> measure_footprint() {
  constexpr std::uint32_t many = 100'000'000;
  const double bytes = device_bytes_for(many) / many - sizeof(Relay);
  const double start = median_of(9, seconds_to_start);

  ringlet::System system{on_gpu};
  const double spawn = median_of(21, [&] {
    const auto began = Clock::now();
    const auto actors = system.spawn<Accumulator>(actor_count);
    require(system.ask(actors[actor_count - 1], Add{7}).get() == 7, "a new actor's answer");
    return seconds_since(began);
  });

  const auto sleeper = system.spawn<Accumulator>(1)[0];
  std::uint64_t total = 0;
  const double wake = median_of(41, [&] {
    std::this_thread::sleep_for(2 * (on_gpu.park_after + 2 * on_gpu.lease));
    const auto began = Clock::now();
    require(system.ask(sleeper, Add{1}).get() == ++total, "a parked actor's answer");
    return seconds_since(began);
  });
  return {{"bytes_per_actor", bytes, 0, "B"},
          {"spawn_ms", spawn * 1e3, 0, "ms"},
          {"start_ms", start * 1e3, 0, "ms"},
          {"wake_us", wake * 1e6, 0, "us"}};
}

}  // namespace bench

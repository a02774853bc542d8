// A fault spoils the process's CUDA context, so each measurement is a process of its own.
#include <cstdio>
#include <future>
#include <thread>

#include "actors.hpp"
#include "children.hpp"
#include "rows.hpp"
#include "timing.hpp"

namespace bench {

int print_seconds_until_a_fault_is_known() {
  ringlet::System system{on_gpu};
  const auto saboteur = system.spawn<Saboteur>(1)[0];
  system.broadcast(system.spawn<Relay>(actor_count), Wander{1, 0xFFFFFFFF});
  const auto faults = [](auto wait) {
    try {
      wait();
    } catch (const ringlet::DeviceFault&) {
      return true;
    }
    return false;
  };
  auto idle = std::async(std::launch::async, [&] { return faults([&] { system.wait_idle(); }); });
  std::this_thread::sleep_for(std::chrono::milliseconds{50});

  const auto start = Clock::now();
  const bool asker_told = faults([&] { system.ask(saboteur, Trap{}).get(); });
  require(asker_told && idle.get(), "a waiter got no DeviceFault");
  require(system.health().condition == ringlet::Condition::faulted, "the health after a fault");
  std::printf("%f\n", seconds_since(start));
  return 0;
}

std::vector<Row> measure_fault() {
  double longest = 0;
  for (int run = 0; run < 3; ++run)
    longest = std::max(longest, numbers_from({beside_this_program("ringlet-bench"), "fault"})[0]);
  return {{"fault_ms", longest * 1e3, 0, "ms"}};
}

}  // namespace bench

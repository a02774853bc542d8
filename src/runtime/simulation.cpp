#include <ringlet/error.hpp>
#include <ringlet/testing/simulation.hpp>

#include "runtime/coordinator.hpp"

namespace ringlet {
namespace {

Options for_simulation(Options options) {
  if (options.cpu_threads == 0) options.cpu_threads = 8;
  options.park_after = {};
  // A handler may stand at a breakpoint for any time.
  options.handler_deadline = forever;
  return options;
}

}  // namespace

Simulation::Simulation(std::uint64_t seed, const Options& options)
    : System(std::make_unique<detail::Coordinator>(for_simulation(options), seed)) {}

Time Simulation::now() { return detail::runtime_of(*this).status().event_count.now(); }

void Simulation::run_for(Duration time) {
  detail::Status& status = detail::runtime_of(*this).status();
  const detail::Deadline end = status.event_count.after(time);
  if (end == detail::never) throw InvalidArgument{"run_for takes less than a hundred years"};
  status.event_count.wait(end, [&] { return status.faulted(); });
  status.throw_if_faulted();
}

}  // namespace ringlet

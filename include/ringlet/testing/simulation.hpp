#pragma once

#include <cstdint>
#include <ringlet/system.hpp>

namespace ringlet {

/// A System with no threads and a clock of its own. Handlers, services and callbacks run inside the
/// calls that wait, and the same seed and calls give the same run. Only one thread may use it.
///
/// Its one node has `Options::cpu_threads` shards, or eight. It cannot reload, or serve streams.
class Simulation : public System {
 public:
  explicit Simulation(std::uint64_t seed = 0, const Options& options = {});

  /// What `Context::now` gives.
  Time now();
  /// Runs all that happens in that time, and takes only as long as its handlers do.
  void run_for(Duration time);
};

}  // namespace ringlet

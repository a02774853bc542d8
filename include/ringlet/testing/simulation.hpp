/// @file
/// A deterministic System for tests, with a seed and a virtual clock.
#pragma once

#include <cstdint>
#include <ringlet/system.hpp>

namespace ringlet {

/// A System with no threads and a virtual clock, whose runs can be repeated.
///
/// Handlers, services and callbacks run inside the calls that wait. The seed chooses which shard
/// handles its next message, so the same seed and the same calls give the same run. When nothing is
/// left to do, the clock jumps to the next timer or timeout, and a wait that could never end throws
/// Timeout at once.
///
/// A simulation has one node, on the CPU. It cannot reload, or work with streams and graphs. See
/// [Testing your actors](docs/testing.md).
/// @code
/// ringlet::Simulation system{42};
/// auto counters = system.spawn<Counter>(10);
/// system.broadcast(counters, Add{1});
/// system.run_for(std::chrono::hours{24});
/// assert(system.ask(counters[3], Total{}).get() == 1);
/// @endcode
/// @threads Only one thread may use it.
class Simulation : public System {
 public:
  /// Starts a simulation with no actors.
  /// @param seed Chooses one of the orders of messages that the guarantees allow.
  /// @param options The system's options. `Options::cpu_threads` is the number of shards, and zero
  ///   means eight. `Options::park_after` and `Options::handler_deadline` are ignored.
  /// @throws InvalidArgument if an option is not valid.
  explicit Simulation(std::uint64_t seed = 0, const Options& options = {});

  /// Returns the virtual time, which is also what `Context::now` gives.
  Time now();

  /// Advances the virtual clock, and runs all that happens meanwhile. It takes only as long as the
  /// handlers do.
  /// @param time How far to advance the clock.
  /// @throws InvalidArgument if `time` is a hundred years or more.
  /// @throws DeviceFault if the system has faulted.
  void run_for(Duration time);
};

}  // namespace ringlet

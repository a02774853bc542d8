/// @file
/// What `System::health` reports.
#pragma once

#include <cstdint>
#include <string>

namespace ringlet {

/// The overall state of a system; see [Faults](docs/faults.md).
enum class Condition {
  running,   ///< The system is working normally, busy or idle.
  paused,    ///< `System::pause` has stopped the handlers.
  stuck,     ///< A handler has overrun `Options::handler_deadline`, and is still running.
  closed,    ///< The system has shut down, or is shutting down.
  faulted,   ///< The backend has failed for good.
  degraded,  ///< The system runs, but has lost work, and no call has thrown that loss yet.
};

/// A system's condition at one moment, from `System::health`.
struct Health {
  /// The overall state.
  Condition condition = Condition::running;
  /// A description for people to read: the handler that is stuck, the text of the `DeviceFault`, or
  /// the latest loss. It is empty if there is none of those.
  std::string problem{};
  /// How many messages, spawns, timers and the like have been [lost](docs/losses.md) since the
  /// start. Those that went to the receiver of `System::report_dead_letters` are not counted.
  std::uint64_t lost = 0;
};

}  // namespace ringlet

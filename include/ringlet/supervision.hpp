#pragma once

#include <cstdint>
#include <ringlet/address.hpp>
#include <ringlet/time.hpp>

namespace ringlet {

enum class OnFailure : std::uint8_t {
  resume,    ///< It goes on with its state as the handler left it.
  restart,   ///< It goes on from its initial state, at the same address.
  stop,      ///< It ends.
  escalate,  ///< It ends, and its supervisor fails in the same way.
};

/// What becomes of an actor whose handler calls `Context::fail`.
struct Supervision {
  OnFailure on_failure = OnFailure::resume;
  /// A failure after this many restarts in one `restart_window` ends the actor instead.
  std::uint32_t max_restarts = 3;
  Duration restart_window = std::chrono::seconds{5};
  /// Whether that failure is escalated too.
  bool escalate_at_limit = false;
  /// By default, the actor that spawned this one. Without a living one, `wait_idle` throws.
  AnyRef supervisor{};
  bool log_failures = true;
};

}  // namespace ringlet

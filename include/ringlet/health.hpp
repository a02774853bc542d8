#pragma once

#include <string>

namespace ringlet {

enum class Condition {
  running,  ///< Busy or idle.
  paused,
  stuck,    ///< A handler has overrun `Options::handler_deadline`, and is still running.
  closed,   ///< It has shut down, or is shutting down.
  faulted,  ///< The backend has failed for good.
};

struct Health {
  Condition condition = Condition::running;
  /// For people to read: which handler is stuck, or the text of the DeviceFault. Else empty.
  std::string problem{};
};

}  // namespace ringlet

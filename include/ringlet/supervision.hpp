/// @file
/// The policy that decides what becomes of an actor whose handler fails.
#pragma once

#include <cstdint>
#include <ringlet/address.hpp>
#include <ringlet/time.hpp>

namespace ringlet {

/// What happens to an actor after its handler has called `Context::fail`.
enum class OnFailure : std::uint8_t {
  resume,    ///< The actor goes on with its state as the handler left it.
  restart,   ///< The actor goes on from the state that it was spawned with, at the same address.
  stop,      ///< The actor ends.
  escalate,  ///< The actor ends, and its supervisor fails with the same code and text.
};

/// The failure policy of a group, a pool or a keyed group whose type has `Traits::lifecycle`.
///
/// A restart runs `on_stop` and then `on_start`. The actor keeps its queued messages, monitors,
/// subscriptions and open requests, and loses its timers and any promise that its state held. An
/// actor that fails in `on_start` ends, whatever the policy. See
/// [Failing](docs/lifecycle.md#failing).
///
/// @code
/// auto tasks = system.pool<Task>(1000, Task{}, {.on_failure = ringlet::OnFailure::restart});
/// @endcode
struct Supervision {
  /// What happens to an actor that fails.
  OnFailure on_failure = OnFailure::resume;
  /// The most restarts of one actor in one `restart_window`. A further failure ends the actor.
  std::uint32_t max_restarts = 3;
  /// How long restarts are counted for, from the first of them. It must be above zero.
  Duration restart_window = std::chrono::seconds{5};
  /// Whether a failure past `max_restarts`, or one in `on_start`, is escalated.
  bool escalate_at_limit = false;

  /// The actor that gets escalations, whose type needs a lifecycle. If it is null, they go to the
  /// actor that spawned the failing one. With no living supervisor, the next `System::wait_idle`
  /// throws `ActorFailed`.
  AnyRef supervisor{};
  /// Whether each failure is logged as a warning.
  bool log_failures = true;
};

}  // namespace ringlet

/// @file
/// `Phase` and `Quiet`, which tell when some groups have no work left.
#pragma once

#include <ringlet/address.hpp>

namespace ringlet {

/// The handle of some groups that are watched together, for the moments when they are quiet.
///
/// The groups are quiet when none of their actors has a message queued or is handling one. A timer
/// that has not fired does not count. Nor does a message that is passing through a topic, the host
/// or an actor outside the phase.
///
/// `System::phase` makes one from groups whose types have `Traits::phases`. Wait for it with
/// `Context::when_quiet` or `System::when_quiet`. What the groups' handlers wrote to buffers before
/// the quiet moment is visible to the waiter, and to the handlers of the messages that follow from
/// it. See [Phases](docs/topics.md#phases).
///
/// @threads Handlers and any host thread may use it. States and fixed-size messages may hold it.
class Phase {
 public:
  /// Makes a null handle.
  Phase() = default;

  /// Whether the handle is not null. It stays true after the phase has been stopped.
  constexpr explicit operator bool() const { return id_.group() != detail::null_group; }
  /// Whether both name the same phase, or both are null.
  friend constexpr bool operator==(Phase a, Phase b) { return a.id_ == b.id_; }

 private:
  friend struct detail::Access;
  constexpr explicit Phase(detail::Header id) : id_(id) {}

  detail::Header id_;
};

/// The message that an actor gets, once, for each call of `Context::when_quiet`.
///
/// Its handler sees all that the phase's handlers wrote to buffers before they went quiet.
struct Quiet {
  Phase phase;  ///< The phase that was quiet.
};

}  // namespace ringlet

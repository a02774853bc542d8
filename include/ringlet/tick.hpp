/// @file
/// `Tick` and `Scheduled`: the virtual time of a timeline, and the handle of a pending event.
#pragma once

#include <cstdint>
#include <ringlet/detail/wire/access.hpp>
#include <ringlet/detail/wire/event.hpp>

namespace ringlet {

/// A point or a span of a timeline's virtual time. The model decides what one tick stands for.
///
/// A timeline starts at tick 0. See [Timelines](docs/timelines.md).
using Tick = std::uint64_t;

/// The tick that no run reaches. No event may be scheduled for it.
inline constexpr Tick end_of_time = detail::never_tick;

/// The handle of an event that an actor has scheduled for itself, for `Context::cancel`.
///
/// @threads Handlers and any host thread may use it. States and fixed-size messages may hold it.
class Scheduled {
 public:
  /// Makes a null handle.
  Scheduled() = default;

  /// The event's tick, or zero if the handle is null.
  constexpr Tick tick() const { return id_.tick; }

  /// Whether the handle is not null. It stays true after the event is handled or cancelled.
  constexpr explicit operator bool() const { return id_.owner != 0; }
  /// Whether both name the same event, or both are null.
  friend constexpr bool operator==(Scheduled a, Scheduled b) {
    return a.id_.tick == b.id_.tick && a.id_.serial == b.id_.serial && a.id_.owner == b.id_.owner;
  }

 private:
  friend struct detail::Access;
  constexpr explicit Scheduled(detail::EventId id) : id_(id) {}

  detail::EventId id_{};
};

}  // namespace ringlet

/// @file
/// Durations, times and the handles of timers.
#pragma once

#include <chrono>
#include <cstdint>
#include <ringlet/detail/wire/access.hpp>

namespace ringlet {

/// A delay or a timeout. Any `std::chrono` duration converts to it, even that type's `max()`.
using Duration = std::chrono::duration<double, std::nano>;

/// The timeout that never passes.
inline constexpr Duration forever = Duration::max();

/// A time on the host's steady clock, as `Context::now` gives it.
using Time = std::chrono::time_point<std::chrono::steady_clock, std::chrono::nanoseconds>;

/// The handle of a timer, with which the actor that set it can cancel it.
///
/// `Context::after`, `Context::at` and `Context::every` give one. Dropping it does not cancel the
/// timer. See [Timers](docs/timers.md).
///
/// @threads Handlers and any host thread may copy and compare it, and states and fixed-size
///   messages may hold it. Only the actor that set the timer can cancel it.
class Timer {
 public:
  /// Makes a null handle.
  Timer() = default;

  /// Whether the handle is not null. It stays true after the timer has fired or been cancelled.
  constexpr explicit operator bool() const { return id_ != 0; }
  /// Whether both name the same timer, or both are null.
  friend constexpr bool operator==(Timer a, Timer b) { return a.id_ == b.id_; }

 private:
  friend struct detail::Access;
  constexpr explicit Timer(detail::u64 id) : id_(id) {}

  detail::u64 id_ = 0;
};

namespace detail {

/// Converts a duration for the engine. A negative one or NaN gives zero, and one of about a century
/// or more gives all ones, which means never.
constexpr u64 whole_nanoseconds(Duration duration) {
  const double count = duration.count();
  return count >= 3.2e18 ? ~u64{0} : count > 0 ? static_cast<u64>(count) : 0;
}

/// Adds a delay to a time. A delay of never gives a time of never.
constexpr u64 later_by(u64 time, u64 delay) { return delay == ~u64{0} ? delay : time + delay; }

}  // namespace detail
}  // namespace ringlet

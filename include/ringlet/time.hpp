#pragma once

#include <chrono>
#include <cstdint>
#include <ringlet/detail/wire/access.hpp>

namespace ringlet {

/// Any std::chrono duration converts to this, even its `max()`.
using Duration = std::chrono::duration<double, std::nano>;

/// As a timeout: none.
inline constexpr Duration forever = Duration::max();

/// A time on the host's steady clock.
using Time = std::chrono::time_point<std::chrono::steady_clock, std::chrono::nanoseconds>;

/// Names a timer, so that the actor which set it can cancel it.
class Timer {
 public:
  Timer() = default;

  /// False if it was never set. It stays true once it has fired or been cancelled.
  constexpr explicit operator bool() const { return id_ != 0; }
  friend constexpr bool operator==(Timer a, Timer b) { return a.id_ == b.id_; }

 private:
  friend struct detail::Access;
  constexpr explicit Timer(detail::u64 id) : id_(id) {}

  detail::u64 id_ = 0;
};

namespace detail {

/// Zero for what is negative or no number, and all ones from a century on.
constexpr u64 whole_nanoseconds(Duration duration) {
  const double count = duration.count();
  return count >= 3.2e18 ? ~u64{0} : count > 0 ? static_cast<u64>(count) : 0;
}

constexpr u64 later_by(u64 time, u64 delay) { return delay == ~u64{0} ? delay : time + delay; }

}  // namespace detail
}  // namespace ringlet

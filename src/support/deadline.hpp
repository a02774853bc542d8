// The host's clock, and deadlines on it.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <ringlet/options.hpp>

namespace ringlet::detail {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;

inline constexpr Deadline never = Deadline::max();

/// Returns `now()` plus the timeout. A negative timeout counts as zero, and a century as `never`.
template <class Now>
Deadline deadline_after(Duration timeout, Now now) {
  if (timeout >= std::chrono::years{100}) return never;
  const Duration wait = timeout > Duration::zero() ? timeout : Duration::zero();
  return now() + std::chrono::ceil<Clock::duration>(wait);
}

inline Deadline deadline_after(Duration timeout) { return deadline_after(timeout, Clock::now); }

inline double seconds(Duration duration) { return std::chrono::duration<double>{duration}.count(); }

/// Converts a reading of a node's clock, which may lie beyond `never`.
inline Deadline deadline_at(std::uint64_t nanoseconds) {
  constexpr auto latest = static_cast<std::uint64_t>(never.time_since_epoch().count());
  return Deadline{std::chrono::nanoseconds{std::min(nanoseconds, latest)}};
}

}  // namespace ringlet::detail

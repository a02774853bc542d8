// The host's clock, and deadlines on it.
#pragma once

#include <chrono>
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

}  // namespace ringlet::detail

#pragma once

#include <ringlet/detail/wire/platform.hpp>

#include "toolkit/launcher/clock_probe.hpp"

namespace ringlet::detail {

/// Gives each lease its offset from the GPU's global timer to the host's steady clock.
class NodeClock {
 public:
  /// `kernel` runs `show_clock`.
  NodeClock(const cuda::ContextRef& context, CUfunction kernel);

  // Only the launch thread calls these two.

  /// Returns the next lease's offset. `was_idle` says that no lease is queued. The offset falls by
  /// no more than the time between two leases, so that handlers never see the clock go back.
  u64 offset_for_lease(bool was_idle);
  /// Records that the last queued lease has ended.
  void mark_idle() { idle_since_ = Clock::now(); }

  /// Returns a fallback launch's offset, which lags a little so that the clock never goes back:
  /// such a launch follows a long gap, but the next lease may follow it at once. Any thread may
  /// call it.
  u64 offset_for_fallback();

 private:
  ClockProbe probe_;
  Deadline idle_since_ = Clock::now();
  std::int64_t in_use_;
};

}  // namespace ringlet::detail

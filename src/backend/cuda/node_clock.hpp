#pragma once

#include <ringlet/detail/wire/platform.hpp>

#include "toolkit/launcher/clock_probe.hpp"

namespace ringlet::detail {

/// Gives each lease its offset from the GPU's global timer to the host's steady clock.
class NodeClock {
 public:
  /// `kernel` runs `show_clock`.
  NodeClock(const cuda::ContextRef& context, CUfunction kernel);

  // For the launch thread's thread.

  /// The offset falls by no more than the time between two leases, so that handlers never see the
  /// clock go back.
  u64 offset_for_lease(bool was_idle);
  /// The last queued lease has ended.
  void mark_idle() { idle_since_ = Clock::now(); }

  /// For any thread. A fallback launch comes after a long gap, and the next lease at once, so it
  /// runs a little behind.
  u64 offset_for_fallback();

 private:
  ClockProbe probe_;
  Deadline idle_since_ = Clock::now();
  std::int64_t in_use_;
};

}  // namespace ringlet::detail

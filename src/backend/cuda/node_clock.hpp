#pragma once

#include <optional>
#include <ringlet/platform.cuh>

#include "cuda/handles.hpp"
#include "support/deadline.hpp"

namespace ringlet::detail {

/// Keeps the offset from the GPU's global timer to the host's steady clock, which drift apart. For
/// the keeper's thread.
class NodeClock {
 public:
  /// `kernel` runs `show_clock`.
  NodeClock(const cuda::ContextRef& context, CUfunction kernel);

  /// Measures again if the last measure is old. The offset falls by no more than the time between
  /// two leases, so that handlers never see the clock go back.
  u64 offset_for_lease(bool resting);
  /// The last queued lease has ended.
  void note_rest() { rest_began_ = Clock::now(); }

 private:
  std::int64_t measure();

  CUfunction kernel_;
  cuda::Stream stream_;
  cuda::Event ended_;
  Memory shown_;
  Deadline measured_at_;
  Deadline rest_began_;
  std::int64_t measured_ = 0;
  std::optional<std::int64_t> in_use_;
};

}  // namespace ringlet::detail

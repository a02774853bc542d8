#pragma once

#include <mutex>
#include <optional>

#include "support/deadline.hpp"
#include "toolkit/cuda/handles.hpp"

namespace ringlet::detail {

/// Measures the offset from a GPU's global timer to the host's steady clock, which drift apart.
/// Any thread may call it.
class ClockProbe {
 public:
  /// `kernel(u64* to, u64 nanoseconds)` keeps storing the timer for that long.
  ClockProbe(const cuda::ContextRef& context, CUfunction kernel);

  /// Returns the offset in nanoseconds. It measures again if the last measurement is old and the
  /// GPU has room for the kernel.
  std::int64_t offset();

 private:
  std::int64_t measure();

  CUfunction kernel_;
  cuda::Stream stream_;
  Memory shown_;
  std::mutex mutex_;
  Deadline measured_at_;
  std::optional<std::int64_t> measured_;
};

}  // namespace ringlet::detail

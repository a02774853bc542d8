// A GPU's growing arrays (growing_arrays.hpp), and the thread that answers the kernel's requests
// for more. It looks at their Growths, in pinned memory, every millisecond while leases are queued,
// and sleeps otherwise.
#pragma once

#include <condition_variable>
#include <thread>

#include "backend/growing_arrays.hpp"
#include "toolkit/cuda/handles.hpp"

namespace ringlet::detail {

/// Any thread may call its functions. The arrays may outlive it.
class GrowingMemory {
 public:
  explicit GrowingMemory(const cuda::ContextRef& context);

  GrowingArrays allocate(const GrowthPlan& plan);
  /// Says whether a kernel may be asking for more.
  void set_watched(bool watched);

 private:
  struct Common;
  class Range;
  struct Arrays;

  void serve_requests(const std::stop_token& stop);

  std::shared_ptr<Common> common_;
  std::mutex watch_mutex_;
  std::condition_variable_any watch_changed_;
  bool watched_ = false;
  std::jthread thread_;
};

}  // namespace ringlet::detail

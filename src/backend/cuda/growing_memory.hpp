// The memory of a GPU's queues, or of its heap. It is one range of addresses, of which only a first
// part has memory behind it, and that part grows while the ring kernel runs.
//
// The kernel asks for more through an ArenaGrowth in pinned memory (arena.hpp). A thread looks
// there every millisecond while leases are queued, and sleeps otherwise.
#pragma once

#include <condition_variable>
#include <mutex>
#include <ringlet/detail/wire/arena.hpp>
#include <thread>

#include "toolkit/cuda/context.hpp"
#include "toolkit/cuda/handles.hpp"

namespace ringlet::detail {

/// Any thread may call its functions.
class GrowingMemory {
 public:
  /// Reserves `most` bytes of addresses, and throws OutOfMemory unless the first `least` get
  /// memory.
  GrowingMemory(cuda::ContextRef context, std::size_t least, std::size_t most);
  GrowingMemory(const GrowingMemory&) = delete;
  GrowingMemory& operator=(const GrowingMemory&) = delete;

  std::byte* data() const { return range_.data(); }
  /// Where a kernel asks for more. Null if the memory cannot grow.
  ArenaGrowth* growth() const { return thread_.joinable() ? requests() : nullptr; }

  /// Grows to `bytes`, or as far towards that as the GPU allows, and returns the new size.
  std::size_t grow_to(std::size_t bytes);
  /// Says whether a kernel may be asking for more.
  void set_watched(bool watched);

 private:
  ArenaGrowth* requests() const { return as<ArenaGrowth>(requests_); }
  void serve_requests(const std::stop_token& stop);

  const std::size_t most_;
  const Memory requests_;
  std::mutex range_mutex_;
  cuda::AddressRange range_;

  std::mutex watch_mutex_;
  std::condition_variable_any watch_changed_;
  bool watched_ = false;
  std::jthread thread_;
};

}  // namespace ringlet::detail

// What is behind a `gpu::Device` and a `gpu::Completion`.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <ringlet/detail/wire/platform.hpp>
#include <ringlet/gpu/kernel.hpp>
#include <vector>

#include "toolkit/cuda/handles.hpp"

namespace ringlet::detail {

/// The event behind a Completion. Events are pooled, since making an event costs more than a
/// launch.
struct PooledEvent {
  explicit PooledEvent(const cuda::ContextRef& context)
      : ended(context, cuda::EventUse::spinning) {}

  cuda::Event ended;
  /// Where the kernel writes its start time, in pinned memory. Null until one is needed.
  u64* stamp = nullptr;

  // These are set only while a Completion has the event.
  std::shared_ptr<DeviceState> device;
  std::shared_ptr<ModuleState> stamping;  ///< Set if the kernel writes the stamp.
};

/// The state of one GPU, which all Devices with its ordinal share. Any thread may call it.
class DeviceState : public std::enable_shared_from_this<DeviceState> {
 public:
  explicit DeviceState(int ordinal);
  ~DeviceState() { delete spare_.load(); }

  const cuda::ContextRef context;
  const gpu::DeviceLimits limits;

  /// Takes an event from the pool. If `stamping` is given, the event has a zeroed stamp that
  /// no earlier kernel can still write.
  PooledEventHandle acquire_event(const std::shared_ptr<ModuleState>& stamping = nullptr);
  void take_back(std::unique_ptr<PooledEvent> event, bool stamped);

 private:
  std::unique_ptr<PooledEvent> find_event(bool stamped);
  u64* new_stamp();

  std::atomic<PooledEvent*> spare_ = nullptr;  ///< An event with no stamp, taken without the lock.
  std::mutex mutex_;
  std::vector<Memory> stamp_pages_;
  std::size_t stamps_ = 0;
  std::vector<std::unique_ptr<PooledEvent>> plain_;
  std::deque<std::unique_ptr<PooledEvent>> stamped_;  ///< The oldest first.
};

inline DeviceState& state_of(const gpu::Device& device) { return *GpuAccess::state(device); }
inline const cuda::ContextRef& context_of(const gpu::Device& device) {
  return state_of(device).context;
}

/// Returns a Completion for all that has been put into the stream so far.
gpu::Completion complete(PooledEventHandle event, gpu::StreamRef stream);

}  // namespace ringlet::detail

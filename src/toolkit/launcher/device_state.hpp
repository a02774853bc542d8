#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <ringlet/detail/wire/platform.hpp>
#include <ringlet/gpu/kernel.hpp>
#include <vector>

#include "toolkit/cuda/handles.hpp"

namespace ringlet::detail {

/// What is behind a Completion. They are recycled, since making an event costs more than a launch.
struct Milestone {
  explicit Milestone(const cuda::ContextRef& context) : ended(context, cuda::EventUse::spinning) {}

  cuda::Event ended;
  u64* stamp = nullptr;  ///< In pinned memory, once it has been needed.

  // Only while it is on loan.
  std::shared_ptr<DeviceState> device;
  std::shared_ptr<ModuleState> stamping;  ///< Set if the kernel writes the stamp.
};

/// There is one for each GPU that is in use. Any thread may call it.
class DeviceState : public std::enable_shared_from_this<DeviceState> {
 public:
  explicit DeviceState(int ordinal);
  ~DeviceState() { delete spare_.load(); }

  const cuda::ContextRef context;
  const gpu::DeviceLimits limits;

  /// With a module, the milestone has a zeroed stamp that no earlier kernel can still write.
  MilestoneLoan lend_milestone(const std::shared_ptr<ModuleState>& stamping = nullptr);
  void take_back(std::unique_ptr<Milestone> milestone, bool stamped);

 private:
  std::unique_ptr<Milestone> find_milestone(bool stamped);
  u64* new_stamp();

  std::atomic<Milestone*> spare_ = nullptr;  ///< A plain one, to be had without the lock.
  std::mutex mutex_;
  std::vector<Memory> stamp_pages_;
  std::size_t stamps_ = 0;
  std::vector<std::unique_ptr<Milestone>> plain_;
  std::deque<std::unique_ptr<Milestone>> stamped_;  ///< The oldest first.
};

inline DeviceState& state_of(const gpu::Device& device) { return *GpuAccess::state(device); }
inline const cuda::ContextRef& context_of(const gpu::Device& device) {
  return state_of(device).context;
}

/// Marks the point that the stream has reached.
gpu::Completion complete(MilestoneLoan milestone, gpu::StreamRef stream);

}  // namespace ringlet::detail

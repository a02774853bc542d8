#include "mailbox/common/gate.hpp"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ringlet/error.hpp>

namespace ringlet::detail {
namespace {

bool membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

}  // namespace

Gate::Gate() {
  if (!membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED)) set(senders_fence);
}

bool Gate::announce(u32 place) {
  const u64 parked = parked_flag(place);
  // A read-modify-write is ordered against the launch thread's, which makes it the sender's fence.
  if ((flags_.fetch_or(0) & parked) == 0) return true;
  const std::lock_guard lock{mutex_};
  if (launch_control_ == nullptr) return false;
  if ((flags_.fetch_and(~parked) & parked) != 0) launch_control_->wake(place);
  return true;
}

void Gate::relist_lanes() {
  const std::lock_guard lock{mutex_};
  if (launch_control_ != nullptr) launch_control_->relist_lanes();
}

std::optional<u64> Gate::cut_leases_short() {
  const std::lock_guard lock{mutex_};
  if (launch_control_ == nullptr) return std::nullopt;
  return launch_control_->cut_leases_short();
}

void Gate::connect(LaunchControl& launch_control) {
  const std::lock_guard lock{mutex_};
  launch_control_ = &launch_control;
}

bool Gate::try_park(u32 place, const std::function<bool()>& lanes_empty) {
  const std::lock_guard lock{mutex_};
  if (launch_control_ == nullptr) return true;
  set(parked_flag(place));
  if (!any(senders_fence) && !membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) {
    throw DeviceFault{"membarrier(2) stopped working, so the system cannot park safely"};
  }
  if (lanes_empty()) return true;
  clear(parked_flag(place));
  return false;
}

bool Gate::try_disconnect(const std::function<bool()>& is_idle) {
  const std::lock_guard lock{mutex_};
  if ((flags_.load() & all_parked) != all_parked || !is_idle()) return false;
  launch_control_ = nullptr;
  return true;
}

void Gate::disconnect() {
  const std::lock_guard lock{mutex_};
  set(all_parked);
  launch_control_ = nullptr;
}

}  // namespace ringlet::detail

#include "mailbox/common/checkpoint_barrier.hpp"

#include <algorithm>
#include <ringlet/error.hpp>

namespace ringlet::detail {

std::vector<std::thread::id>::iterator CheckpointBarrier::find_this_thread() {
  return std::find(inside_.begin(), inside_.end(), std::this_thread::get_id());
}

void CheckpointBarrier::enter() {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return !closed_ || find_this_thread() != inside_.end(); });
  inside_.push_back(std::this_thread::get_id());
}

void CheckpointBarrier::leave() {
  const std::lock_guard lock{mutex_};
  inside_.erase(find_this_thread());
  if (closed_ && inside_.empty()) changed_.notify_all();
}

CheckpointBarrier::ExclusiveLock::ExclusiveLock(CheckpointBarrier& checkpoint_barrier,
                                                Deadline deadline)
    : checkpoint_barrier_(checkpoint_barrier) {
  std::unique_lock lock{checkpoint_barrier.mutex_};
  if (checkpoint_barrier.find_this_thread() != checkpoint_barrier.inside_.end()) {
    throw InvalidArgument{"a checkpoint or a restore inside a feed would wait for itself"};
  }
  checkpoint_barrier.closed_ = true;
  emptied_ = checkpoint_barrier.changed_.wait_until(
      lock, deadline, [&] { return checkpoint_barrier.inside_.empty(); });
}

CheckpointBarrier::ExclusiveLock::~ExclusiveLock() {
  const std::lock_guard lock{checkpoint_barrier_.mutex_};
  checkpoint_barrier_.closed_ = false;
  checkpoint_barrier_.changed_.notify_all();
}

}  // namespace ringlet::detail

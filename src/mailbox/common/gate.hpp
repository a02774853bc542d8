#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <ringlet/detail/host/lane_front.hpp>

namespace ringlet::detail {

/// What senders need of whoever launches leases. Called under the gate's lock.
class LaunchControl {
 public:
  /// A lane has a message, and the node is parked.
  virtual void wake() = 0;
  /// There is a lane that the queued leases do not poll, or somebody needs their reports.
  virtual void cut_leases_short() = 0;

 protected:
  ~LaunchControl() = default;
};

/// The one word that every send looks at, and the park and wake handshake.
///
/// A sender stores its tail and then loads `parked`; the launch thread stores `parked` and then
/// loads the tails. At least one must see the other, which takes a full fence on both sides. The
/// launch thread pays for both with membarrier(2). Where the kernel lacks that, each sender fences
/// for itself.
class alignas(64) Gate : public GateFlags {
 public:
  Gate();

  bool any(u32 flags) const { return (flags_.load(std::memory_order_relaxed) & flags) != 0; }
  void set(Flag flag) { flags_.fetch_or(flag); }
  void clear(Flag flag) { flags_.fetch_and(~flag); }

  // For senders.

  const std::atomic<u32>& word() const { return flags_; }
  /// Follows the store of a tail, if the gate is listening. False if the node has stopped for good,
  /// in which case the lane's head tells whether it took the message.
  bool announce();
  void cut_leases_short();

  // For the launch thread, which must hold no lock that the doorbell takes.

  void connect(LaunchControl& launch_control);
  /// Parks if `lanes_empty()` holds after the fence. With `for_good`, no send wakes it again.
  bool try_park(bool for_good, const std::function<bool()>& lanes_empty);
  /// Parks for good whatever the lanes hold.
  void disconnect();

 private:
  std::atomic<u32> flags_ = parked;
  alignas(64) std::mutex mutex_;
  LaunchControl* launch_control_ = nullptr;
};

}  // namespace ringlet::detail

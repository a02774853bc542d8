// The one word of flags that every send reads, and the handshake by which an idle system parks and
// a send wakes it. GateFlags lists the flags.
//
// A sender reads the word twice. Before it writes to its lane, it checks that it may send. After it
// has published the lane's tail, it checks `parked`, and if that is set it wakes the launch thread.
// The launch thread sets `parked` when it has nothing to do. The races:
// - A send comes just as the system parks. The sender stores its tail and then loads `parked`; the
//   launch thread stores `parked` and then loads the tails. At least one must see the other, which
//   takes a full fence on both sides. The launch thread pays for both with membarrier(2). Where the
//   kernel lacks that call, `senders_fence` makes each sender fence for itself.
// - Several senders see `parked`. The one that clears it, under the lock, does the waking.
// - A send comes just as the system parks for good. `announce` then fails, and the sender reads its
//   lane's head to learn whether the message was taken.
//
// tests/spin/parking.pml checks the handshake.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <ringlet/detail/host/lane_front.hpp>

namespace ringlet::detail {

/// What senders need of the launch thread. The gate calls these under its lock.
class LaunchControl {
 public:
  /// A lane has a message, and the node is parked.
  virtual void wake() = 0;
  /// Ends the queued leases early, because they do not poll a new lane or because a caller needs
  /// their reports. Returns the number of the last of them.
  virtual u32 cut_leases_short() = 0;

 protected:
  ~LaunchControl() = default;
};

class alignas(64) Gate : public GateFlags {
 public:
  Gate();

  bool any(u32 flags) const { return (flags_.load(std::memory_order_relaxed) & flags) != 0; }
  void set(Flag flag) { flags_.fetch_or(flag); }
  void clear(Flag flag) { flags_.fetch_and(~flag); }

  // For senders.

  const std::atomic<u32>& word() const { return flags_; }
  /// A sender calls it after storing its tail, if a `listening` flag is set. Returns false if the
  /// node has stopped for good, in which case the lane's head tells whether it took the message.
  bool announce();
  /// Gives nothing if the node has stopped for good.
  std::optional<u32> cut_leases_short();

  // For the launch thread, which must hold no lock that its LaunchControl functions take.

  void connect(LaunchControl& launch_control);
  /// Parks if `lanes_empty()` holds after the fence, and returns whether it did. With `for_good`,
  /// no send wakes the launch thread again.
  bool try_park(bool for_good, const std::function<bool()>& lanes_empty);
  /// Parks for good whatever the lanes hold.
  void disconnect();

 private:
  std::atomic<u32> flags_ = parked;
  alignas(64) std::mutex mutex_;
  LaunchControl* launch_control_ = nullptr;
};

}  // namespace ringlet::detail

// The one word of flags that every send reads, and the handshake by which an idle node parks and a
// send wakes it. GateFlags lists the flags.
//
// A sender reads the word twice. Before it writes to a lane, it checks that it may send. After it
// has published the lane's tail, it checks the parked flag of that lane's node, and if that is set
// it wakes the node's launch thread. That thread sets the flag when it has nothing to do. The
// races:
// - A send comes just as the node parks. The sender stores its tail and then loads the flag; the
//   launch thread stores the flag and then loads the tails. At least one must see the other, which
//   takes a full fence on both sides. The launch thread pays for both with membarrier(2). Where the
//   kernel lacks that call, `senders_fence` makes each sender fence for itself.
// - Several senders see the flag. The one that clears it, under the lock, does the waking.
// - A send comes just as the nodes stop for good. `announce` then fails, and the sender reads its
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

/// What the mailbox needs of the launch threads. The gate calls these under its lock.
class LaunchControl {
 public:
  /// A lane to the node at that place has a message, and the node is parked.
  virtual void wake(u32 place) = 0;
  /// Ends the leases of this process's nodes early, because they do not poll a new lane.
  virtual void relist_lanes() = 0;
  /// Ends all nodes' leases early, because a caller needs their reports. Returns a number for
  /// `DeadLetterLog::note_reported`.
  virtual u64 cut_leases_short() = 0;

 protected:
  ~LaunchControl() = default;
};

class alignas(64) Gate : public GateFlags {
 public:
  Gate();

  bool any(u64 flags) const { return (flags_.load(std::memory_order_relaxed) & flags) != 0; }
  void set(u64 flags) { flags_.fetch_or(flags); }
  void clear(u64 flags) { flags_.fetch_and(~flags); }

  // For senders.

  const std::atomic<u64>& word() const { return flags_; }
  /// A sender calls it after storing its tail, if one of its lane's `listening` flags is set.
  /// Returns false if the nodes have stopped for good, in which case the lane's head tells whether
  /// the message was taken.
  bool announce(u32 place);
  void relist_lanes();
  /// Gives nothing if the nodes have stopped for good.
  std::optional<u64> cut_leases_short();

  // For the launch threads, which must hold no lock that the LaunchControl's functions take.

  void connect(LaunchControl& launch_control);
  /// Parks that node if `lanes_empty()` holds after the fence, and returns whether it did.
  bool try_park(u32 place, const std::function<bool()>& lanes_empty);
  /// If every node is parked and `is_idle()` holds, no send wakes one again. Returns whether that
  /// is so.
  bool try_disconnect(const std::function<bool()>& is_idle);
  /// Does the same, whatever the nodes are doing.
  void disconnect();

 private:
  /// The parked flags of all nodes. Those of nodes that do not exist are never cleared.
  static constexpr u64 all_parked = ~(parked_flag(0) - 1);

  std::atomic<u64> flags_ = all_parked;
  alignas(64) std::mutex mutex_;
  LaunchControl* launch_control_ = nullptr;
};

}  // namespace ringlet::detail

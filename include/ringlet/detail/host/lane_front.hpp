// The fast path of a host tell: the part of a lane that a message of one slot touches.
//
// A lane is a ring with one producer, a host sender, and one consumer, the node. Its LaneFront
// caches a run of slots that are known to be free. A short tell stores its word in the next of
// them, and then the new tail. Anything else takes the general path, `Lane::try_put`, which also
// renews the run. This code is inline because a sender is limited by its store buffer, which the
// stores of a call would share with those of the messages.
//
// Only the thread that holds the lane changes its front. The run is always empty for a sender that
// needs a lock: one that shares its lanes, or has one to each of several nodes. Every sender also
// reads the gate, a word of flags that other threads set. The two races:
// - The node parks while a sender writes. The sender stores its tail and then loads the gate, and
//   the launch thread sets its flag and then loads the tails, so one of them sees the other. The
//   launch thread's membarrier(2) is the fence for both; see gate.hpp.
// - The system closes after a sender has checked the gate. Then either the node takes the message,
//   and handles or cancels it, or it has parked for good and `announce` throws.
#pragma once

#include <atomic>
#include <ringlet/ring_buffer.cuh>

namespace ringlet::detail {

class Lane;
class LaneSet;

/// The bits of the gate, the one word that every send reads; see Gate.
struct GateFlags {
  enum Flag : u64 {
    senders_fence = 2,  ///< membarrier(2) is not available, so each sender fences for itself.
    paused = 4,         ///< `System::pause` is withholding leases.
    congested = 8,      ///< An inbox or a service is past its capacity; see Backpressure.
    draining = 16,      ///< A shutdown has begun, and only the system's own threads may send.
    closed = 32,        ///< Nobody may send, and what is queued is being cancelled.
    inherited = 64,     ///< This process was forked from the system's; see ForkWatch.
  };

  /// With any of these set, a sender must check that it is admitted before it writes.
  static constexpr u64 restricting = congested | draining | closed;

  /// Each node of the process has a flag, set while it is parked so that a sender must wake it.
  static constexpr u64 parked_flag(u32 place) { return u64{1} << (32 + place); }
};

/// Returns whether the address is for a node: neither null, nor a port on the host.
constexpr bool is_actor(Header to) { return to.group() - 1 < host_group - 1; }

/// Wakes the node if it is parked. Throws Closed, or the DeviceFault, if the node has stopped for
/// good without taking the words before `tail`.
void announce(Lane& lane, u32 tail);

/// Prefetches a cache line for writing. It uses assembly because compilers emit `prefetchw` only
/// when told to target a particular processor.
template <int Offset = 0>
void prefetch_to_write([[maybe_unused]] const Word* word) {
#ifdef __x86_64__
  asm volatile("prefetchw %c1(%0)" ::"r"(word), "i"(Offset));
#endif
}

/// The node's reads take a lane out of the sender's cache, so each line is claimed well ahead.
inline void prefetch_after(const Word* slot) { prefetch_to_write<2048>(slot); }

/// A lane's cached run of free slots. The run never crosses the ring's end, so its slots have one
/// lap bit.
struct LaneFront {
  Word* next = nullptr;
  Word* end = nullptr;
  u32 tail_at_end = 0;  ///< The lane's tail once the whole run has been written.
  u64 control = 0;      ///< The bits to add to an address: the form of a tell, and the lap bit.
  RingCursors* cursors;
  const std::atomic<u64>* gate;
  u64 listening;  ///< With any of these flags set, a sender must `announce` what it has written.
  Lane* lane;
  LaneSet* lanes;  ///< All the sender's lanes.

  bool gate_has(u64 flags) const { return (gate->load(std::memory_order_relaxed) & flags) != 0; }

  void publish_tail(u32 tail) const {
    publish<Scope::system>(cursors->tail, tail);
    // Only a compiler fence: the launch thread's membarrier(2) supplies the processor's.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (gate_has(listening)) [[unlikely]]
      announce(*lane, tail);
  }

  /// Tells a message that fits in one slot. Returns false if it must take the general path instead.
  bool try_tell_word(Header to, u64 payload) {
    // Every load comes before the first store, whose address would otherwise hold them up.
    const LaneFront now = *this;
    if (now.next == now.end || !is_actor(to) || now.gate_has(GateFlags::restricting)) [[unlikely]] {
      return false;
    }
    next = now.next + 1;
    prefetch_after(now.next);
    publish_word<Scope::system>(*now.next, {to.bits | now.control, payload});
    now.publish_tail(now.tail_at_end - static_cast<u32>(now.end - now.next - 1));
    return true;
  }
};

/// The lane through which this thread last sent, and the serial number of its system's mailbox.
struct RecentLane {
  u64 serial;
  LaneFront* front;
};
extern constinit thread_local RecentLane recent_lane;

}  // namespace ringlet::detail

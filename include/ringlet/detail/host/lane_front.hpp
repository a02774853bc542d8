// The part of a lane that a short tell touches. It is inline because a sender is limited by its
// store buffer, which the stores of a call would share with those of the messages.
#pragma once

#include <atomic>
#include <ringlet/ring_buffer.cuh>

namespace ringlet::detail {

class Lane;

/// The bits of the one word that every send looks at; see Gate.
struct GateFlags {
  enum Flag : u32 {
    parked = 1,
    senders_fence = 2,
    paused = 4,
    congested = 8,   ///< An inbox or a service is past its capacity; see Backpressure.
    draining = 16,   ///< Only the system's own threads may send, for good.
    closed = 32,     ///< Nobody may send, and what is queued is being cancelled.
    inherited = 64,  ///< This process was forked from the system's; see ForkWatch.
  };

  /// With any of these, a sender must ask before it writes.
  static constexpr u32 restricting = congested | draining | closed;
  /// With any of these, a sender must speak up after it has written.
  static constexpr u32 listening = parked | senders_fence;
};

/// Neither null nor a port.
constexpr bool is_actor(Header to) { return to.group() - 1 < host_group - 1; }

/// Wakes the node, or throws if it has stopped without taking the words before `tail`.
void announce(Lane& lane, u32 tail);

/// Compilers emit this instruction only when told to target a particular processor.
template <int Offset = 0>
void prefetch_to_write([[maybe_unused]] const Word* word) {
#ifdef __x86_64__
  asm volatile("prefetchw %c1(%0)" ::"r"(word), "i"(Offset));
#endif
}

/// The node's reads take a lane out of the sender's cache, so each line is claimed well ahead.
inline void prefetch_after(const Word* slot) { prefetch_to_write<2048>(slot); }

/// A run of free slots with one lap bit. It is always empty for the shared lane.
struct LaneFront {
  Word* next = nullptr;
  Word* end = nullptr;
  u32 tail_at_end = 0;
  u64 control = 0;  ///< The form of a tell, and the lap bit.
  RingCursors* cursors;
  const std::atomic<u32>* gate;
  Lane* lane;

  bool gate_has(u32 flags) const { return (gate->load(std::memory_order_relaxed) & flags) != 0; }

  void publish_tail(u32 tail) const {
    publish<Scope::system>(cursors->tail, tail);
    // The other half of this fence is the launch thread's.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (gate_has(GateFlags::listening)) [[unlikely]]
      announce(*lane, tail);
  }

  /// False if the message needs the general path.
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

/// The lane through which this thread last sent, and the serial number of its mailbox.
struct RecentLane {
  u64 serial;
  LaneFront* front;
};
extern constinit thread_local RecentLane recent_lane;

}  // namespace ringlet::detail

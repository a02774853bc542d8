// A chain is the messages in a warp's batch that are for one actor. The thread that has read the
// first of them handles them all, in slot order, so no actor runs in two threads at once. GPU only.
#pragma once

#include <ringlet/device/common/block_memory.cuh>
#include <ringlet/device/common/warp.cuh>

namespace ringlet::detail {

/// After this long, a warp checks whether the lease is over before it starts another handler.
inline constexpr u32 slow_batch_cycles = 20'000;

/// The rest of one thread's chain. Each message is named by the thread that read its head.
class Chain {
 public:
  RINGLET_DETAIL_INLINE Chain(const WarpMemory& memory, Tally tally)
      : first_tally{from_thread(0, tally.address)}, memory_(memory) {}

  /// The shuffle keeps it in a register. Working it out afresh would cost each message more.
  const Tally first_tally;

  RINGLET_DETAIL_INLINE BatchMarks marks() const { return marks_; }
  RINGLET_DETAIL_INLINE void resume(BatchMarks marks) { marks_ = marks; }

  RINGLET_DETAIL_INLINE void set(u32 waiting, u32 ends) {
    waiting_ = waiting;
    marks_.ends = ends;
  }

  RINGLET_DETAIL_INLINE u32 waiting() const { return waiting_; }
  RINGLET_DETAIL_INLINE u32 batch_words() const { return past_highest(marks_.ends); }
  RINGLET_DETAIL_INLINE u32 words_at(u32 head) const { return past_lowest(marks_.ends >> head); }

  RINGLET_DETAIL_INLINE void start_clock() { marks_.start = cycles(); }
  RINGLET_DETAIL_INLINE bool is_slow() const { return cycles() - marks_.start > slow_batch_cycles; }

  RINGLET_DETAIL_INLINE u32 pop() {
    const u32 head = past_lowest(waiting_) - 1;
    waiting_ &= waiting_ - 1;
    return head;
  }

  RINGLET_DETAIL_INLINE void put_back(u32 head) { waiting_ |= 1U << head; }

  RINGLET_DETAIL_INLINE void set_repeats(u32 repeats) { marks_.repeats = repeats; }

  /// If the next message is a tell with the same header, points `delivery` at it and returns true.
  RINGLET_DETAIL_INLINE bool repeat(Delivery& delivery) {
    const u32 next = waiting_ & (0 - waiting_) & marks_.repeats;
    if (next == 0 || is_slow()) return false;
    waiting_ ^= next;
    delivery.body = body_at(memory_.parts, past_highest(next) - 1);
    return true;
  }

 private:
  const WarpMemory& memory_;
  u32 waiting_ = 0;
  BatchMarks marks_{};
};

/// A thread group of one that may go on along its chain.
struct Chained : SingleThread {
  RINGLET_DETAIL_INLINE explicit Chained(Chain& own) : chain(&own) {}

  Chain* chain;
};

}  // namespace ringlet::detail

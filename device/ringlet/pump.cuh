// A warp copies a queue into a ring word for word: an outlet, or a strand of a link. A word's
// ticket is its position in the ring. GPU only.
#pragma once

#include <ringlet/landing.cuh>
#include <ringlet/warp.cuh>

namespace ringlet::detail {

class Pump {
 public:
  RINGLET_DETAIL_INLINE Pump(const Node& node, u32 queue, RingBuffer ring)
      : node_(node), queue_(queue), ring_(ring), reader_(node.reader(queue)), limit_(head()) {}

  RINGLET_DETAIL_INLINE u32 head() const { return reader_.head(); }
  /// Whether the last step found more words than the ring had room for.
  RINGLET_DETAIL_INLINE bool blocked() const { return blocked_; }

  /// Moves what has arrived, and tells whether that was anything.
  RINGLET_DETAIL_INLINE bool step() {
    const u32 thread = thread_in_warp();
    Word words[depth];
    bool arrived[depth];
    RINGLET_DETAIL_UNROLL
    for (u32 round = 0; round < depth; ++round) {
      const bool looks = round == 0 || (backlog_ && reader_.in_page((round + 1) * warp_size - 1));
      const QueueReader::Watch watch = reader_.watch(round * warp_size + thread);
      words[round] = looks ? watch.load() : Word{~u64{watch.lap}, 0};
      arrived[round] = watch.holds(words[round]);
    }
    u32 count = 0;
    RINGLET_DETAIL_UNROLL
    for (u32 round = 0; round < depth; ++round) {
      const u32 run = count_bits(leading_run(ballot(arrived[round])));
      if (count == round * warp_size) count += run;
    }
    backlog_ = count >= warp_size;
    if (count > limit_ - head()) limit_ = from_thread(0, ring_.limit());
    blocked_ = count > limit_ - head();
    if (blocked_) count = limit_ - head();

    RINGLET_DETAIL_UNROLL
    for (u32 round = 0; round < depth; ++round) {
      const u32 offset = round * warp_size + thread;
      if (offset < count) ring_.write(head() + offset, words[round]);
    }
    RINGLET_DETAIL_ROLLED
    for (u32 passed = 0; passed < count; passed += warp_size) {
      reader_.advance(count - passed < warp_size ? count - passed : warp_size, thread == 0);
      // The next step may clear links that this one reads.
      __syncwarp();
    }
    if (thread == 0 && count != 0) node_.arena.refund(count);
    return count != 0;
  }

  RINGLET_DETAIL_INLINE void save() const {
    if (thread_in_warp() == 0) node_.consumers[queue_].queue = reader_.save();
    __syncwarp();
  }

 private:
  /// Loads that each thread has in flight under a backlog.
  static constexpr u32 depth = 4;

  const Node& node_;
  u32 queue_;
  RingBuffer ring_;
  QueueReader reader_;
  u32 limit_;
  bool backlog_ = false;
  bool blocked_ = false;
};

}  // namespace ringlet::detail

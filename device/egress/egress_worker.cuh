// An egress worker is a warp that copies a queue into a ring, word for word. The ring is an egress
// ring to the host, or a channel to another node. GPU only.
//
// Handlers cannot write to a ring themselves, since a ring has one producer and may be full. The
// worker is the queue's only consumer and the ring's only producer, so a word's ticket is also its
// position in the ring. While the ring is full, the words stay in the queue and keep their credit.
#pragma once

#include <ringlet/device/common/warp.cuh>

namespace ringlet::detail {

class EgressWorker {
 public:
  RINGLET_DETAIL_INLINE EgressWorker(const Queues& queues, u32 queue, RingBuffer ring)
      : queues_(queues),
        queue_(queue),
        ring_(ring),
        reader_(queues.reader(queue)),
        limit_(head()) {}

  RINGLET_DETAIL_INLINE u32 head() const { return reader_.head(); }
  /// Whether the last step found more words than the ring had room for.
  RINGLET_DETAIL_INLINE bool blocked() const { return blocked_; }

  /// Moves what has arrived, and tells whether that was anything.
  RINGLET_DETAIL_INLINE bool step() {
    if (backlog_ && head() % burst_words == 0 && burst()) return true;
    const u32 thread = thread_in_warp();
    Word word;
    u32 count = count_bits(leading_run(ballot(reader_.peek(thread, word))));
    backlog_ = count == warp_size;
    if (const u32 until_burst = burst_words - head() % burst_words; count > until_burst)
      count = until_burst;
    blocked_ = !has_room(count);
    if (blocked_) count = limit_ - head();
    if (thread < count) ring_.write(head() + thread, word);
    pass(count, count);
    return count != 0;
  }

  RINGLET_DETAIL_INLINE void save() const {
    if (thread_in_warp() == 0) {
      // A lane that has crowded a channel reads its head at any time.
      publish(queues_.consumers[queue_].queue.head, head());
      queues_.consumers[queue_].queue.page = reader_.save().page;
    }
    __syncwarp();
  }

 private:
  static constexpr u32 burst_rounds = 8;
  static constexpr u32 burst_words = burst_rounds * warp_size;

  RINGLET_DETAIL_INLINE bool has_room(u32 count) {
    if (count > limit_ - head()) limit_ = from_thread(0, ring_.limit());
    return count <= limit_ - head();
  }

  /// Moves `burst_words` words if they have all arrived. They are contiguous in the page and in the
  /// ring.
  RINGLET_DETAIL_INLINE bool burst() {
    if (!reader_.in_page(burst_words - 1) || !has_room(burst_words)) return false;
    const QueueReader::Watch watch = reader_.watch(thread_in_warp());
    Word words[burst_rounds];
    bool arrived = true;
    RINGLET_DETAIL_UNROLL
    for (u32 round = 0; round < burst_rounds; ++round)
      words[round] = observe_word<Scope::node>(watch.slot[u64{round} * warp_size]);
    RINGLET_DETAIL_UNROLL
    for (const Word word : words) arrived &= watch.holds(word);
    if (ballot(!arrived) != 0) return false;

    Word* to = &ring_.slot(head() + thread_in_warp());
    const bool lap = ring_.lap_at(head());
    RINGLET_DETAIL_UNROLL
    for (u32 round = 0; round < burst_rounds; ++round)
      publish_word<Scope::system>(to[u64{round} * warp_size], with_lap(words[round], lap));
    // `advance` has a call to `retire_page`, so the words would spill if it came before their
    // stores. That costs more than the wait for those stores when a page is retired.
    reader_.advance(burst_words - warp_size, thread_in_warp() == 0);
    __syncwarp();
    pass(warp_size, burst_words);
    blocked_ = false;
    return true;
  }

  RINGLET_DETAIL_INLINE void pass(u32 words, u32 credit) {
    reader_.advance(words, thread_in_warp() == 0);
    // The next step may clear links that this one reads.
    __syncwarp();
    if (thread_in_warp() == 0 && credit != 0) queues_.arena.refund(credit);
  }

  const Queues& queues_;
  u32 queue_;
  RingBuffer ring_;
  QueueReader reader_;
  u32 limit_;
  bool backlog_ = false;
  bool blocked_ = false;
};

}  // namespace ringlet::detail

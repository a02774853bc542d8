// A whole ingress block moves a backlog from a lane into the queues. GPU only.
//
// The block reads a batch into its outbox, and sends it as a shard would (block_sender.cuh). Lap
// bits tell how much has arrived, so the lane's tail only decides how much to read.
//
// One SM serves a lane, and that bounds the lane's rate. Reading the next batch during a send would
// gain nothing, since an SM's loads return in order and so the send would wait for the bus. The
// bulk copy engine is not used, since it reads host memory at only 12 to 30 GB/s for the whole GPU.
#pragma once

#include <ringlet/device/common/block_sender.cuh>
#include <ringlet/device/common/message_taker.cuh>

namespace ringlet::detail {

/// The block reads this many words of a lane even if it knows of none. That takes no longer than
/// reading the tail would.
inline constexpr u32 least_read_words = 128;
/// A lane keeps the block for this many batches before the block's other lanes get their turn.
inline constexpr u32 batches_per_turn = 8;

/// Every thread of the block has a BatchReader, and they all make each call together.
class BatchReader {
 public:
  /// `lane` is the lane's number within the block.
  RINGLET_DETAIL_INLINE BatchReader(const RingRules& rules, const Lease& lease, BlockMemory& memory,
                                    IngressState& state, u32 lane, RingBuffer ring)
      : rules_(rules),
        node_(rules.node),
        lease_(lease),
        batch_(memory.batch),
        thread_(thread_in_block()),
        sender_(node_.queues),
        state_(state),
        shared_head_(state.heads[lane]),
        tail_(state.tails[lane]),
        ring_(ring),
        head_(shared_head_) {}

  /// Takes a turn's worth of the lane's messages, as far as its flow allows.
  RINGLET_DETAIL_INLINE void take() {
    __syncthreads();
    if (keeps_books()) pay_for_batch(true);
    __syncthreads();
    RINGLET_DETAIL_ROLLED
    for (u32 batch = 1; state_.paid != 0; ++batch) {
      const u32 count = read_arrived();
      if (count == 0) return take_broadcast();
      const u32 whole = whole_words(count, {batch_.sent[count - 1]});
      if (whole == 0) return take_in_parts(count);
      head_ += whole;
      whole <= block_threads ? send<1>(whole) : send<batch_rows>(whole);
      if (batch == batches_per_turn) return;
    }
  }

 private:
  /// Serves the destinations from `first` on.
  struct Router {
    const RingRules& rules;
    u32 first;

    RINGLET_DETAIL_INLINE u32 destination(Word head) const {
      const Node& node = rules.node;
      return (node.linked() ? node.destination_of(head) : node.shard_of(header_of(head))) - first;
    }
    RINGLET_DETAIL_INLINE u32 queue(u32 destination) const {
      return rules.entry_to(rules.node.queue_at(first + destination, rules.channel));
    }
    RINGLET_DETAIL_INLINE void sent(u32 queue, u32 end) const { rules.note_sent(queue, end); }
  };

  /// Sends the outbox's first `words`, and meanwhile pays for the next batch.
  template <u32 Rows>
  RINGLET_DETAIL_INLINE void send(u32 words) {
    // This node's queues come last, so that a flush's ask follows all that was sent before it.
    u32 pass_number = node_.linked() ? (node_.destination_count() - 1) / max_destinations : 0;
    RINGLET_DETAIL_ROLLED
    do {
      const u32 first = pass_number * max_destinations;
      sender_.send<Rows>(0, words, Router{rules_, first}, [&](SendStep step, u32 /*sent*/) {
        if (first != 0 || !keeps_books()) return;
        if (step == SendStep::drawing_tickets) {
          rules_.flow.take(words);
          return pass();
        }
        pay_for_batch(observe(node_.stop_flags[blockIdx.x].lease) != lease_.number);
      });
    } while (pass_number-- != 0);
  }

  /// Whether this is the thread that pays the arena and follows the lane's cursors.
  RINGLET_DETAIL_INLINE bool keeps_books() const { return thread_ == block_threads - 1; }

  /// Pays for the words to read next, if `wanted`. They end with a cache line, so that the loads
  /// after them straddle none. A message's second word tells its length, so they are at least two.
  RINGLET_DETAIL_INLINE void pay_for_batch(bool wanted) const {
    constexpr u32 line_words = 128 / sizeof(Word);
    const u32 most = min(Batch::capacity, ring_.capacity) - head_ % line_words;
    const auto least = static_cast<i32>(least_read_words - head_ % line_words);
    const u32 length = min(static_cast<u32>(max(ahead(tail_, head_), least)), most);
    state_.paid = wanted ? rules_.afford(2, length) : 0;
    state_.arrived = Batch::capacity;
  }

  RINGLET_DETAIL_INLINE void load(u32 from, u32 count, Word (&words)[batch_rows]) const {
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < batch_rows; ++row) {
      const u32 slot = row * block_threads + thread_;
      words[row] = slot < count ? ring_.peek(from + slot) : Word{};
    }
  }

  /// Reads the tail, and reads the words that are paid for into the outbox. Returns how many of
  /// those have arrived and come before any broadcast that must be split. It ends with a barrier.
  RINGLET_DETAIL_INLINE u32 read_arrived() {
    const u32 length = state_.paid;
    Word words[batch_rows];
    load(head_, length, words);
    if (keeps_books()) tail_ = observe<Scope::system>(ring_.cursors->tail);
    u32 end = Batch::capacity;
    RINGLET_DETAIL_UNROLL
    for (u32 row = batch_rows; row-- != 0;) {
      const u32 slot = row * block_threads + thread_;
      const bool arrived = (slot < length) & ring_.holds(head_ + slot, words[row]);
      if (arrived | (slot == 0)) batch_.put(slot, arrived ? words[row] : Word{});
      if (!arrived | RingRules::needs_splitting(node_, header_of(words[row]))) end = slot;
    }
    if (end != Batch::capacity) atomicMin(&state_.arrived, end);
    __syncthreads();
    return state_.arrived;
  }

  /// The last warp splits any broadcast at the lane's head, if the flow allows.
  RINGLET_DETAIL_INLINE void take_broadcast() {
    if (thread_ / warp_size != block_warps - 1 ||
        !RingRules::needs_splitting(node_, {batch_.sent[0]}))
      return;
    head_ += MessageTaker::take(rules_, ring_, head_);
    if (keeps_books()) pass();
  }

  RINGLET_DETAIL_INLINE void pass() { ring_.publish_head(shared_head_ = head_); }

  /// Takes the one message whose first `count` words are in the outbox, if the sender has
  /// written all of it and the flow allows.
  RINGLET_DETAIL_INLINE void take_in_parts(u32 count) {
    if (count == 1 || ahead(tail_, head_) <= 0) return;
    const u32 length = Header{batch_.sent[1]}.total_words();
    const Router router{rules_, 0};
    const u32 queue = router.queue(router.destination(batch_.sent_word(0)));
    const bool paid = keeps_books() && rules_.pay(length) == RingRules::Verdict::paid;
    if (__syncthreads_or(paid) == 0) return;
    const u32 end = sender_.start_parts(queue, length);
    for (u32 done = 0; count != 0;) {
      const u32 left = length - done - count;
      const u32 coming = left < Batch::capacity ? left : Batch::capacity;
      Word words[batch_rows];
      load(head_ + done + count, coming, words);
      sender_.send_part(queue, done, count);
      done += count;
      store_part(head_ + done, count = coming, words);
    }
    head_ += length;
    if (!keeps_books()) return;
    rules_.note_sent(queue, end);
    pass();
  }

  /// Puts the loaded words of that message into the outbox, and ends with a barrier.
  RINGLET_DETAIL_INLINE void store_part(u32 from, u32 count, const Word (&words)[batch_rows]) {
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < batch_rows; ++row) {
      const u32 slot = row * block_threads + thread_;
      if (slot >= count) continue;
      const bool arrived = ring_.holds(from + slot, words[row]);
      batch_.put(slot, arrived ? words[row] : ring_.await(from + slot));
    }
    __syncthreads();
  }

  const RingRules rules_;
  const Node& node_;
  const Lease& lease_;
  Batch& batch_;
  u32 thread_;
  BlockSender sender_;
  IngressState& state_;
  u32& shared_head_;
  u32& tail_;  ///< In shared memory. It may be behind the head.
  RingBuffer ring_;
  u32 head_;
};

}  // namespace ringlet::detail

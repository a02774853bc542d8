// A whole block moves a backlog from a lane or a channel into the queues. GPU only.
//
// The block reads a batch into its outbox, and sends it as a shard would (block_sender.cuh). The
// next batch crosses the bus meanwhile. One SM serves a ring, and that bounds the ring's rate. The
// bulk copy engine is not used, since it reads host memory at only 12 to 30 GB/s for the whole GPU.
#pragma once

#include <ringlet/device/common/block_sender.cuh>
#include <ringlet/device/common/message_taker.cuh>

namespace ringlet::detail {

/// A lane keeps the block for this many batches before the block's other lanes get their turn.
inline constexpr u32 batches_per_turn = 8;

/// Every thread of the block has a BatchReader, and they all make each call together.
class BatchReader {
 public:
  /// `head` and `tail` are the block's copies of the ring's cursors, which this keeps up to date.
  RINGLET_DETAIL_INLINE BatchReader(const RingRules& rules, const Lease& lease, IngressState& state,
                                    RingBuffer ring, u32& head, u32& tail)
      : rules_(rules),
        node_(rules.node),
        lease_(lease),
        batch_((*block_memory()).batch),
        thread_(thread_in_block()),
        sender_(node_.queues),
        state_(state),
        shared_head_(head),
        tail_(tail),
        ring_(ring),
        head_(shared_head_) {}

  /// Takes a turn's worth of a lane's known backlog, as far as its flow allows.
  RINGLET_DETAIL_INLINE void take() {
    __syncthreads();
    if (keeps_books()) pay_for_batch(length_at(head_));
    __syncthreads();
    u32 count = state_.paid;
    if (count != 0) load(head_, count);
    for (u32 batch = 1; count != 0; ++batch) {
      if (store(count)) count = before_broadcast(count);
      if (count == 0) return take_broadcast();
      const u32 whole = whole_words(count, {batch_.sent[count - 1]});
      if (whole == 0) {
        take_in_parts(count);
        break;
      }
      const u32 coming = batch < batches_per_turn ? length_at(head_ + whole) : 0;
      load(head_ + whole, coming);
      head_ += whole;
      send(whole, coming);
      count = state_.paid;
    }
    if (keeps_books()) pass(head_);
  }

  /// Takes a channel's plain messages up to the tail, whose words have been paid for. It leaves the
  /// credit for the rest in the flow.
  RINGLET_DETAIL_INLINE void take_paid() {
    u32 count = length_at(head_);
    load(head_, count);
    __syncthreads();
    if (keeps_books()) state_.first_broadcast = Batch::capacity;
    while (count != 0) {
      receive_words(count);
      const u32 plain = store(count) ? before_broadcast(count) : count;
      const u32 whole = plain == 0 ? 0 : whole_words(plain, {batch_.sent[plain - 1]});
      if (whole == 0) break;
      count = plain == count && head_ + count != tail_ ? length_at(head_ + whole) : 0;
      load(head_ += whole, count);
      sender_.send<batch_rows>(0, whole, LocalRouter{rules_}, [&](SendStep step, u32 /*sent*/) {
        if (step == SendStep::drawing_tickets && keeps_books()) pass(head_ - whole);
      });
    }
    if (!keeps_books()) return;
    pass(head_);
    if (head_ != tail_) rules_.flow.credit += tail_ - head_;
  }

 private:
  /// For messages that have reached their node. A shard rejects one whose group has gone since.
  struct LocalRouter {
    const RingRules& rules;

    RINGLET_DETAIL_INLINE u32 destination(Word head) const {
      return rules.node.queue_here(header_of(head));
    }
    RINGLET_DETAIL_INLINE u32 queue(u32 destination) const { return rules.entry_to(destination); }
    RINGLET_DETAIL_INLINE void sent(u32 queue, u32 end) const { rules.note_sent(queue, end); }
  };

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

  /// Sends the outbox's first `words`, and meanwhile pays for the `coming` words after them.
  RINGLET_DETAIL_INLINE void send(u32 words, u32 coming) {
    // This node's queues come last, so that a flush's ask follows all that was sent before it.
    u32 pass_number = node_.linked() ? (node_.destination_count() - 1) / max_destinations : 0;
    RINGLET_DETAIL_ROLLED
    do {
      const u32 first = pass_number * max_destinations;
      sender_.send<batch_rows>(0, words, Router{rules_, first}, [&](SendStep step, u32 /*sent*/) {
        if (first != 0 || !keeps_books()) return;
        if (step == SendStep::drawing_tickets) {
          rules_.flow.take(words);
          pass(node_.linked() ? head_ - words : head_);
          return read_tail();
        }
        const bool over = observe(node_.stop_flags[blockIdx.x].lease) == lease_.number;
        pay_for_batch(over ? 0 : coming);
      });
    } while (pass_number-- != 0);
  }

  /// Whether this is the thread that pays the arena and follows the ring's cursors.
  RINGLET_DETAIL_INLINE bool keeps_books() const { return thread_ == block_threads - 1; }

  /// A full batch ends with a cache line, so that the next one's loads straddle none.
  RINGLET_DETAIL_INLINE u32 length_at(u32 head) const {
    constexpr u32 line_words = 128 / sizeof(Word);
    const u32 most = Batch::capacity - head % line_words;
    return tail_ - head < most ? tail_ - head : most;
  }

  /// A message's second word tells its length, so a batch has at least two if there are as many.
  RINGLET_DETAIL_INLINE void pay_for_batch(u32 words) const {
    state_.paid = words == 0 ? 0 : rules_.afford(words < 2 ? words : 2, words);
    state_.first_broadcast = Batch::capacity;
  }

  RINGLET_DETAIL_INLINE void load(u32 from, u32 count) {
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < batch_rows; ++row) {
      const u32 slot = row * block_threads + thread_;
      words_[row] = slot < count ? ring_.peek(from + slot) : Word{};
    }
  }

  /// Waits for those of a channel's loaded words that had not arrived, and gives the answers to
  /// requests their receivers.
  RINGLET_DETAIL_INLINE void receive_words(u32 count) {
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < batch_rows; ++row) {
      const u32 slot = row * block_threads + thread_;
      if (slot >= count) continue;
      Word& word = words_[row];
      if (!ring_.holds(head_ + slot, word)) word = ring_.await(head_ + slot);
      if (header_of(word).form() == Form::timed) word = rules_.with_asker(word);
    }
  }

  /// Puts the loaded words into the outbox, and ends with a barrier. Returns whether any starts a
  /// broadcast that must be split.
  RINGLET_DETAIL_INLINE bool store(u32 count) {
    bool has_broadcast = false;
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < batch_rows; ++row) {
      if (const u32 slot = row * block_threads + thread_; slot < count)
        batch_.put(slot, words_[row]);
      has_broadcast |= RingRules::needs_splitting(node_, header_of(words_[row]));
    }
    return __syncthreads_or(has_broadcast) != 0;
  }

  /// How many of the outbox's first `count` words come before a broadcast that must be split.
  RINGLET_DETAIL_INLINE u32 before_broadcast(u32 count) {
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < batch_rows; ++row) {
      const u32 slot = row * block_threads + thread_;
      if (slot < count && RingRules::needs_splitting(node_, header_of(words_[row])))
        atomicMin(&state_.first_broadcast, slot);
    }
    __syncthreads();
    return min(count, state_.first_broadcast);
  }

  /// The last warp takes the broadcast or the signal at the lane's head, if the flow allows.
  RINGLET_DETAIL_INLINE void take_broadcast() {
    if (thread_ / warp_size != block_warps - 1) return;
    head_ += MessageTaker::take(rules_, ring_, head_);
    if (!keeps_books()) return;
    pass(head_);
    read_tail();
  }

  /// Publishes a head. The store is slow, so it is made while the block draws tickets. On one of
  /// several nodes it then lags by a batch, since the messages before it must already have their
  /// tickets; see lane_signals.hpp.
  RINGLET_DETAIL_INLINE void pass(u32 head) {
    if (head != shared_head_) ring_.publish_head(shared_head_ = head);
  }

  RINGLET_DETAIL_INLINE void read_tail() {
    if (tail_ - head_ < 2 * Batch::capacity) tail_ = ring_.tail();
  }

  /// Takes the one message whose first `count` words are in the outbox, if the flow allows.
  RINGLET_DETAIL_INLINE void take_in_parts(u32 count) {
    const u32 length = Header{batch_.sent[1]}.total_words();
    const Router router{rules_, 0};
    const u32 queue = router.queue(router.destination(batch_.sent_word(0)));
    const bool paid = keeps_books() && rules_.pay(length) == RingRules::Verdict::paid;
    if (__syncthreads_or(paid) == 0) return;
    const u32 end = sender_.start_parts(queue, length);
    for (u32 done = 0; count != 0;) {
      const u32 left = length - done - count;
      const u32 coming = left < Batch::capacity ? left : Batch::capacity;
      load(head_ + done + count, coming);
      sender_.send_part(queue, done, count);
      done += count;
      store(count = coming);
    }
    head_ += length;
    if (!keeps_books()) return;
    rules_.note_sent(queue, end);
    pass(head_);
    read_tail();
  }

  const RingRules rules_;
  const Node& node_;
  const Lease& lease_;
  Batch& batch_;
  u32 thread_;
  BlockSender sender_;
  IngressState& state_;
  u32& shared_head_;
  u32& tail_;  ///< In shared memory. Every word before it has been stored.
  RingBuffer ring_;
  u32 head_;
  Word words_[batch_rows];
};

}  // namespace ringlet::detail

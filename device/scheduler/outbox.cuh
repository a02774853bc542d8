// How a shard's block sends what its handlers have sent: the outbox, and then the spill queue
// (batch.hpp). Both go through a BlockSender, in pieces of at most a batch. A WholeBroadcast
// ends a piece, and each thread then writes one of its parts. GPU only.
#pragma once

#include <ringlet/device/common/block_sender.cuh>

namespace ringlet::detail {

/// Every thread of the block has an Outbox, and they all make each call together.
class Outbox {
 public:
  RINGLET_DETAIL_INLINE explicit Outbox(const Node& node)
      : node_(node), batch_((*block_memory()).batch), thread_(thread_in_block()) {}

  /// Sends everything, and settles the batch's credit. Call it after a barrier. On return, the
  /// outbox is empty for every thread, but thread 0 may still be settling the credit. Every thread
  /// calls `meanwhile(step)` in each SendStep.
  template <class Meanwhile>
  RINGLET_DETAIL_INLINE void send(u32 handled_words, Meanwhile meanwhile) {
    // These are read before a barrier, since the first thread may open the next batch after it.
    const u32 end = batch_.outbox_end();
    const u32 broadcasts = min(batch_.broadcasts, max_whole_broadcasts);
    const u32 count = broadcasts != 0 ? 0 : piece(0, end);
    const u32 spilled = batch_.spilled;
    const bool has_rest = count != end || spilled != 0 || needs_passes();
    const auto in_step = [&](SendStep step, u32 words) {
      meanwhile(step);
      if (step == SendStep::awaiting_tickets && thread_ == settling_thread && !has_rest)
        batch_.settle(handled_words, words);
    };
    BlockSender sender{node_.queues};
    u32 words = count <= block_threads
                    ? sender.send<1>(0, count, Router{node_, 0}, in_step)
                    : sender.send<batch_rows>(0, count, Router{node_, 0}, in_step);
    if (!has_rest) [[likely]]
      return;
    words += send_rest(needs_passes() ? 0 : count, end, spilled, broadcasts);
    if (thread_ == 0) batch_.settle(handled_words, words);
  }

  /// Sends the messages in the node's held queue as if they were this block's spill queue. Call it
  /// after a barrier, in a lease in which the block runs no handler.
  RINGLET_DETAIL_INLINE void send_held() {
    const u32 words = node_.held_words();
    if (thread_ == 0) batch_.spill_queue = node_.held_queue();
    __syncthreads();
    send_rest(0, 0, words, 0);
  }

 private:
  /// The thread that settles the credit. Its warp draws no tickets, and is not the last warp, which
  /// does the shard's own work meanwhile.
  static constexpr u32 settling_thread = block_threads - 2 * warp_size;

  /// Whether there are more destinations than a BlockSender serves at once.
  RINGLET_DETAIL_INLINE bool needs_passes() const {
    return node_.linked() && node_.destination_count() > max_destinations;
  }

  /// Sends the outbox from `first` on, and then the spill queue. Returns the number of words that
  /// came from the outbox. It is not inlined, so that it takes none of the usual round's registers.
  RINGLET_DETAIL_OUT_OF_LINE static u32 send_rest(u32 first, u32 end, u32 spilled, u32 broadcasts) {
    Outbox own{dynamic_shared_memory().batch.node};
    u32 words = 0 - spilled;
    RINGLET_DETAIL_ROLLED
    while (first != end || spilled != 0) {
      if (first == end) {
        first = broadcasts = 0;
        end = own.load_spilled(spilled, words);
      }
      const WholeBroadcast next = own.next_broadcast(first, broadcasts);
      if (next.slot == first) {
        first += own.split(next);
        continue;
      }
      const u32 count = own.piece(first, min(end, u32{next.slot}));
      RINGLET_DETAIL_ROLLED
      for (u32 from = 0; from < own.node_.destination_count(); from += max_destinations)
        words += BlockSender{own.node_.queues}.send<batch_rows>(
            first, count, Router{own.node_, from}, [](SendStep /*step*/, u32 /*words*/) {});
      first += count;
    }
    return words;
  }

  /// The first of the round's `count` broadcasts from that slot on. Its slot is `no_slot` for none.
  RINGLET_DETAIL_INLINE WholeBroadcast next_broadcast(u32 first, u32 count) const {
    WholeBroadcast next{no_slot, 0};
    RINGLET_DETAIL_ROLLED
    for (u32 i = 0; i < count; ++i) {
      const WholeBroadcast each = batch_.whole_broadcasts[i];
      if (each.slot >= first && each.slot < next.slot) next = each;
    }
    return next;
  }

  /// Sends the parts of a broadcast, and empties its slots. Returns their number, and ends with a
  /// barrier.
  RINGLET_DETAIL_INLINE u32 split(WholeBroadcast whole) {
    const Word head = batch_.sent_word(whole.slot);
    const Header to{head.control & ~more_bit};
    const u32 words = words_for(token_bytes + whole.bytes);
    const std::byte* message = bytes_of(*message_of(to, body_at(batch_.parts, whole.slot)));
    BroadcastParts parts{node_, to, static_cast<u32>(head.payload), Peers::all,
                         node_.linked() ? node_.links.own_channel() : 0};
    parts.take_number(head.payload);
    RINGLET_DETAIL_ROLLED
    for (u32 i = thread_; i < parts.size(); i += block_threads) {
      const BroadcastPart part = parts[i];
      const Envelope<4> sent{part.header, part.token, message, whole.bytes};
      const u32 used = part.end != 0 ? sent.words() : 0;
      const QueueWriter queue = node_.queues.writer(part.queue);
      if (used != 0) SlotWriter{queue, queue.claim(used)}.write(sent);
      if (used != words) fetch_add_in_block(batch_.credit, words - used);
    }
    __syncthreads();
    for (u32 i = thread_; i < words; i += block_threads) batch_.sent[whole.slot + i] = 0;
    __syncthreads();
    return words;
  }

  /// How many words from `first` on a BlockSender can take at once.
  RINGLET_DETAIL_INLINE u32 piece(u32 first, u32 end) const {
    if (end - first <= Batch::capacity) return end - first;
    return whole_words(Batch::capacity, {batch_.sent[first + Batch::capacity - 1]});
  }

  /// Serves the destinations from `first` on.
  struct Router {
    const Node& node;
    u32 first;

    RINGLET_DETAIL_INLINE u32 destination(Word head) const {
      return node.destination_of(head) - first;
    }
    RINGLET_DETAIL_INLINE u32 queue(u32 destination) const {
      return node.queue_at(first + destination);
    }
    RINGLET_DETAIL_INLINE static void sent(u32 /*queue*/, u32 /*end*/) {}
  };

  /// Moves whole messages from the spill queue into the outbox, and returns their length. A message
  /// that is too long for that is sent from here, and its length is added to `sent`.
  RINGLET_DETAIL_INLINE u32 load_spilled(u32& spilled, u32& sent) {
    const u32 reach = batch_reach(node_.queues.arena);
    const u32 loaded = spilled < reach ? spilled : reach;
    load(loaded);
    const u32 whole = whole_words(loaded, {batch_.sent[loaded - 1]});
    if (whole != 0) {
      __syncthreads();
      for (u32 slot = whole + thread_; slot < loaded; slot += block_threads) batch_.sent[slot] = 0;
      pass(whole);
      spilled -= whole;
      return whole;
    }
    const u32 length = Header{batch_.sent[1]}.total_words();
    const u32 queue = node_.queue_at(node_.destination_of(batch_.sent_word(0)));
    BlockSender sender{node_.queues};
    sender.start_parts(queue, length);
    for (u32 done = 0; done < length; done += reach) {
      const u32 count = length - done < reach ? length - done : reach;
      if (done != 0) load(count);
      sender.send_part(queue, done, count);
      pass(count);
    }
    spilled -= length;
    sent += length;
    return 0;
  }

  RINGLET_DETAIL_INLINE QueueReader spill_reader() const {
    const Queues& queues = node_.queues;
    return {queues.arena, queues.tails[batch_.spill_queue],
            queues.consumers[batch_.spill_queue].queue, batch_reach(queues.arena)};
  }

  /// This block wrote the words before a barrier, so they have all arrived.
  RINGLET_DETAIL_INLINE void load(u32 count) {
    const QueueReader reader = spill_reader();
    Word words[batch_rows];
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < batch_rows; ++row) {
      const u32 slot = row * block_threads + thread_;
      words[row] = reader.watch(slot < count ? slot : 0).load();
    }
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < batch_rows; ++row) {
      if (const u32 slot = row * block_threads + thread_; slot < count)
        batch_.put(slot, words[row]);
    }
    __syncthreads();
  }

  RINGLET_DETAIL_INLINE void pass(u32 words) {
    if (thread_ == 0) {
      QueueReader reader = spill_reader();
      reader.advance(words);
      batch_.pass_spilled(reader.save());
    }
    __syncthreads();
  }

  const Node& node_;
  Batch& batch_;
  u32 thread_;
};

}  // namespace ringlet::detail

// How a shard's block sends what its handlers have sent: the outbox, and then the spill queue
// (batch.hpp). Both go through a BlockSender, in pieces of at most a batch. GPU only.
#pragma once

#include <ringlet/device/common/block_sender.cuh>

namespace ringlet::detail {

/// Every thread of the block has an Outbox, and they all make each call together.
class Outbox {
 public:
  RINGLET_DETAIL_INLINE Outbox(const Node& node, BlockMemory& memory, u32 thread)
      : node_(node), batch_(memory.batch), sender_(node.queues, memory, thread), thread_(thread) {}

  /// Sends everything, and returns how many words the outbox had. Call it after a barrier, and it
  /// ends with one. The block's last thread calls `meanwhile` once, at a time when it would wait.
  template <class Meanwhile>
  RINGLET_DETAIL_INLINE u32 send(Meanwhile meanwhile) {
    u32 first = 0;
    u32 end = batch_.outbox_end();
    u32 spilled = batch_.spilled;
    u32 words = 0 - spilled;
    bool called = false;
    RINGLET_DETAIL_ROLLED
    do {
      if (first == end && called) [[unlikely]] {
        first = 0;
        end = load_spilled(spilled, words);
      }
      const u32 most = end - first < Batch::capacity ? end - first : Batch::capacity;
      const u32 count = most == 0 ? 0 : whole_words(most, {batch_.sent[first + most - 1]});
      const auto once = [&] {
        if (!called) meanwhile();
      };
      Router router{node_, 0};
      RINGLET_DETAIL_ROLLED
      do {
        words += count <= block_threads ? sender_.send<1>(first, count, router, once)
                                        : sender_.send<batch_rows>(first, count, router, once);
        called = true;
        router.first += max_destinations;
      } while (node_.linked() && router.first < node_.destination_count());
      first += count;
    } while (first != end || spilled != 0);
    return words;
  }

 private:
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
    sender_.start_parts(queue, length);
    for (u32 done = 0; done < length; done += reach) {
      const u32 count = length - done < reach ? length - done : reach;
      if (done != 0) load(count);
      sender_.send_part(queue, done, count);
      pass(count);
    }
    spilled -= length;
    sent += length;
    return 0;
  }

  RINGLET_DETAIL_INLINE QueueReader spill_reader() const {
    const Queues& queues = node_.queues;
    return {queues.arena, queues.tails[batch_.spill_queue], queues.consumers[batch_.spill_queue].queue,
            batch_reach(queues.arena)};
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
      if (const u32 slot = row * block_threads + thread_; slot < count) batch_.put(slot, words[row]);
    }
    __syncthreads();
  }

  RINGLET_DETAIL_INLINE void pass(u32 words) {
    if (thread_ == 0) {
      QueueReader reader = spill_reader();
      reader.advance(words);
      node_.queues.consumers[batch_.spill_queue].queue = reader.save();
    }
    __syncthreads();
  }

  const Node& node_;
  Batch& batch_;
  BlockSender sender_;
  u32 thread_;
};

}  // namespace ringlet::detail

// A warp makes the copies of the published messages that one part of a topic has in a batch. GPU
// only.
//
// It takes several messages at a time. Each thread takes the tickets for all the copies to one
// receiver with one atomic, and the threads then share out the copies. Those go straight to their
// queues, since they would overflow the outbox.
#pragma once

#include <ringlet/detail/dispatch/topic_actor.hpp>
#include <ringlet/detail/node/lease.hpp>
#include <ringlet/device/common/warp.cuh>

namespace ringlet::detail {

/// Each thread of the warp has one.
class Publisher {
 public:
  /// Whether that message is for a Publisher. `fan_out` takes a topic's other messages.
  RINGLET_DETAIL_INLINE static bool takes(const Node& node, const Lease& lease, Header header) {
    const GroupEntry entry = node.groups.entry_of(header);
    return entry.type == topic_type && entry.holds(header) && lease.cancelling == 0 &&
           header.form() == Form::tell && !header.signal() && !header.packed();
  }

  /// Handles the message in that slot, and more of its run while the time slice lasts. Returns the
  /// slot of the chain's next message, or `no_slot`.
  RINGLET_DETAIL_OUT_OF_LINE static u32 run(u32 slot) {
    Publisher publisher{(*block_memory()).batch, slot};
    RINGLET_DETAIL_ROLLED
    do {
      slot = publisher.take_messages(slot);
      for (u32 first = 0; first < publisher.copies_; first += warp_size) publisher.copy_to(first);
    } while (ballot(slot >= Batch::capacity || publisher.batch_.is_late()) == 0);
    return slot == no_slot ? no_slot : slot % ends_run;
  }

 private:
  RINGLET_DETAIL_INLINE Publisher(Batch& batch, u32 slot)
      : batch_(batch),
        node_(batch.node),
        header_(batch.header(slot)),
        topic_(
            *in_node_memory(reinterpret_cast<TopicTable*>(node_.groups[header_.group()].states))),
        root_(topic_.root),
        message_bytes_(topic_.message_bytes),
        number_(header_.index() - root_.index()),
        part_(*in_node_memory(&topic_.part(number_))),
        copies_(part_.copies()) {}

  /// Gives each of the first threads a message, and returns the last one's link.
  RINGLET_DETAIL_INLINE u32 take_messages(u32 slot) {
    messages_ = 0;
    // A receiver's copies become one chain, which one thread runs. So where there are many
    // receivers, short chains serve them better.
    const u32 most = copies_ > 16 ? 4 : warp_size;
    const u32 words = words_for(message_bytes_);
    // Each step takes the messages that follow each other with no gap. The links past a gap may be
    // another warp's and changing, but they are not used.
    RINGLET_DETAIL_ROLLED
    while (slot < Batch::capacity && messages_ < most) {
      const bool is_free = thread_in_warp() - messages_ < most - messages_;
      const u32 own = slot + (thread_in_warp() - messages_) * words;
      const u32 next = is_free && own < Batch::capacity ? batch_.next[own] : no_slot;
      if (is_free) slot_ = own;
      const bool ends =
          next != own + words || next >= Batch::capacity || thread_in_warp() + 1 == most;
      messages_ = past_lowest(ballot(is_free && ends));
      slot = from_thread(messages_ - 1, next);
    }
    __syncwarp();
    if (thread_in_warp() < messages_) batch_.next[slot_] = handled_slot;
    if (thread_in_warp() == 0) count_unfinished(node_, part_, number_, messages_);
    return slot;
  }

  /// Copies the messages to the 32 receivers from `first` on.
  RINGLET_DETAIL_INLINE void copy_to(u32 first) const {
    const u32 thread = thread_in_warp();
    const u32 receivers = min(copies_ - first, warp_size);
    const Header to =
        thread < receivers ? topic_.copy_at(part_, number_, first + thread) : Header{};
    const u32 words = thread < receivers ? messages_ * words_of(to) : 0;
    const u32 all_words = inclusive_sum(words, thread);
    if (ballot(thread == warp_size - 1 && batch_.pay(all_words)) == 0) {
      if (words != 0) node_.count_lost(Cause::queues, to, messages_);
      return;
    }
    const u32 queue = node_.queue_at(node_.destination_of({to.bits, root_.bits}));
    Claim claim{};
    if (words != 0) claim = node_.queues.writer(queue).claim(words);
    // A power of two of neighbouring threads serves each receiver.
    const u32 shift = bit_width(messages_ - 1);
    const u32 message = thread & ((1U << shift) - 1);
    const u32* body = batch_.body(from_thread(message, slot_), header_);
    RINGLET_DETAIL_ROLLED
    for (u32 done = 0; done < receivers; done += warp_size >> shift) {
      const u32 receiver = done + (thread >> shift);
      const Header header{from_thread(receiver, to.bits)};
      const u32 length = words_of(header);
      const Claim own{from_thread(receiver, claim.ticket) + message * length,
                      {from_thread(receiver, claim.page.bits)},
                      {}};
      const QueueWriter writer = node_.queues.writer(from_thread(receiver, queue));
      if (receiver < receivers && message < messages_) write({writer, own}, header, body, length);
    }
  }

  RINGLET_DETAIL_INLINE u32 words_of(Header copy) const {
    return words_for((copy.has_token() ? token_bytes : 0) + message_bytes_);
  }

  RINGLET_DETAIL_INLINE void write(ClaimWriter room, Header header, const u32* body,
                                   u32 words) const {
    const u32 parts = (message_bytes_ + 3) / 4;
    const auto part = [&](u32 i) { return i < parts ? u64{body[i]} : 0; };
    const auto more = [&](u32 i) { return i + 1 < words ? more_bit : 0; };
    room.write(0,
               {header.bits | more(0), header.has_token() ? root_.bits : part(0) | part(1) << 32});
    RINGLET_DETAIL_ROLLED
    for (u32 i = 1, at = header.has_token() ? 0 : 2; i < words; ++i, at += 3) {
      room.write(i, {more(i) | continuation_control(i, words) | part(at) << 32,
                     part(at + 1) | part(at + 2) << 32});
    }
  }

  Batch& batch_;
  const Node& node_;
  Header header_;
  TopicTable& topic_;
  Header root_;
  u32 message_bytes_;
  u32 number_;
  const TopicPart& part_;
  u32 copies_;
  u32 messages_ = 0;
  u32 slot_ = 0;  ///< That of this thread's message, if it is below `messages_`.
};

}  // namespace ringlet::detail

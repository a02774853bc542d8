// The blocks that serve a node's links. GPU only.
//
// Each warp of an egress block fills a fixed set of outgoing rings, and each warp of a receiving
// block polls a fixed set of incoming ones. A warp passes on a few messages by itself. Once it
// finds a backlog, it stops its block's other warps, and the whole block takes that in batches as
// it would a lane's (batch_reader.cuh). So every ring has one producer and one consumer at a time.
#pragma once

#include <ringlet/device/egress/egress_worker.cuh>
#include <ringlet/device/ingress/batch_reader.cuh>
#include <ringlet/device/ingress/doorbell_poller.cuh>
#include <ringlet/device/links/channel_state.cuh>

namespace ringlet::detail {

/// A ring keeps its warp for this many steps before the warp's other rings get their turn.
inline constexpr u32 steps_per_turn = 32;

/// A warp as the link receiver of some channels.
class LinkReceiver {
 public:
  RINGLET_DETAIL_INLINE explicit LinkReceiver(const Node& node)
      : node_(node),
        spare_(min(node.queues.grant / 16, node.queues.allowance_among(node.links.count()) / 4)) {}

  /// Gives that channel one turn. Returns how many words it has paid for and left to the whole
  /// block.
  RINGLET_DETAIL_INLINE u32 receive_from(u32 number) {
    u32 head = node_.links.states[number].received;
    const u32 backlog = receive(RingRules::of_channel(node_, number), node_.links.in[number], head);
    __syncwarp();
    if (thread_in_warp() == 0) update_receiver_state(node_, number, head);
    __syncwarp();
    return backlog;
  }

 private:
  static constexpr u32 idle_width = 4;
  /// A block takes a batch in about the time that a warp takes this many words.
  static constexpr i32 least_batch = 2 * warp_size;

  RINGLET_DETAIL_INLINE u32 receive(const RingRules& rules, const RingBuffer& ring, u32& head) {
    const u32 thread = thread_in_warp();
    // A narrower read of an idle ring returns sooner.
    Word word = with_lap({}, !ring.lap_at(head + thread));
    if (thread < idle_width || is_busy_) word = ring.peek(head + thread);
    for (u32 step = 0; step < steps_per_turn; ++step) {
      const u32 tail = is_busy_ ? observe<Scope::system>(ring.cursors->tail) : head;
      const u32 arrived = leading_run(ballot(ring.holds(head + thread, word)));
      is_busy_ = count_bits(arrived) >= idle_width;
      if (arrived == 0) break;
      const u32 plain = leading_run(arrived & ballot(RingRules::is_plain(header_of(word))));
      const u32 count = past_highest(plain & ~ballot(header_of(word).more()));
      if (const i32 waiting = ahead(from_thread(0, tail), head);
          count != 0 && waiting >= least_batch) {
        const u32 batch = from_thread(0, thread == 0 ? pay_for_block(rules, waiting) : 0);
        if (batch != 0) return batch;
      }
      const bool paid =
          thread == 0 && count != 0 && rules.pay(count, spare_) == RingRules::Verdict::paid;
      const bool together = ballot(paid) != 0;
      const u32 taken = together ? count : MessageTaker::take(rules, ring, head);
      if (taken == 0) break;
      head += taken;
      const Word next = ring.peek(head + thread);
      if (thread == 0) ring.publish_head(head);
      if (together) spread(rules, word, count);
      word = next;
    }
    return 0;
  }

  RINGLET_DETAIL_OUT_OF_LINE static u32 pay_for_block(RingRules rules, i32 waiting) {
    const u32 paid = rules.afford(least_batch, static_cast<u32>(waiting));
    if (paid != 0) rules.flow.take(paid);
    return paid;
  }

  /// Routes the words of the first `count` threads, which hold whole, plain messages.
  RINGLET_DETAIL_INLINE void spread(const RingRules& rules, Word word, u32 count) const {
    const bool mine = thread_in_warp() < count;
    RoutedHead routed{word, 0};
    if (mine && header_of(word).is_head()) routed = rules.route(word);
    send_from_warp(node_.queues, ballot(mine), routed.head, routed.queue,
                   [&](u32 queue, u32 end) { rules.note_sent(queue, end); });
    __syncwarp();
  }

  const Node& node_;
  u32 spare_;  ///< How many words a channel pays ahead, so as not to ask the arena each time.
  bool is_busy_ = false;
};

/// The body of a block that receives from every `step`th channel from `first` on.
RINGLET_DETAIL_INLINE void run_receiving_block(const Node& node, const Lease& lease,
                                               IngressState& state, u32 first, u32 step) {
  const Links& links = node.links;
  if (first >= links.count()) return;
  const u32 own_first = first + warp_in_block() * step;
  ChannelBacklog& own = state.channel_backlogs[warp_in_block()];
  LinkReceiver receiver{node};
  if (threadIdx.x == 0) state.stop = state.recall = 0;
  u32 number = own_first;
  for (bool stop = false; !stop;) {
    __syncthreads();
    if (thread_in_warp() == 0) own.number = ChannelBacklog::none;
    for (bool polls = own_first < links.count(); polls; polls = read_shared(state.recall) == 0) {
      const u32 stopped = observe(node.stop_flags[blockIdx.x].lease);
      const u32 backlog = receiver.receive_from(number);
      if (thread_in_warp() == 0) {
        if (backlog != 0) own = {number, links.states[number].received + backlog};
        if (stopped == lease.number) atomicExch(&state.stop, 1);
        if (backlog != 0 || stopped == lease.number) atomicExch(&state.recall, 1);
      }
      __syncwarp();
      number += block_warps * step;
      if (number >= links.count()) number = own_first;
    }
    __syncthreads();
    stop = state.stop != 0;
    if (threadIdx.x == 0) state.recall = 0;
    RINGLET_DETAIL_ROLLED
    for (u32 warp = 0; warp < block_warps; ++warp) {
      ChannelBacklog& found = state.channel_backlogs[warp];
      if (found.number == ChannelBacklog::none) continue;
      BatchReader{
          RingRules::of_channel(node, found.number), lease,     state, links.in[found.number],
          links.states[found.number].received,       found.tail}
          .take_paid();
    }
  }
  __syncthreads();
  for (number = first + threadIdx.x * step; number < links.count(); number += block_threads * step)
    links.states[number].flow.release(node.queues);
}

/// A warp fills the ring of every `step`th channel from `first` on.
RINGLET_DETAIL_INLINE void run_channel_egress(const Node& node, const Lease& lease, u32 first,
                                              u32 step) {
  const Links& links = node.links;
  for (bool stop = first >= links.count(); !stop;) {
    const u32 stopped = observe(node.stop_flags[blockIdx.x].lease);
    for (u32 number = first; number < links.count(); number += step) {
      const RingBuffer ring = links.out[number];
      EgressWorker egress{node.queues, node.queues.of_channel(number), ring};
      u32 steps = 0;
      for (; steps < steps_per_turn && egress.step(); ++steps) {
        // Every thread has stored its words by now, so a receiver that waits for them will get
        // them.
        __syncwarp();
        if (thread_in_warp() == 0) ring.publish_tail(egress.head());
      }
      if (thread_in_warp() == 0) {
        if (steps != 0) announce_input(node, number);
        update_sender_state(node, number, egress.blocked(), egress.head());
      }
      egress.save();
    }
    stop = ballot(stopped == lease.number) != 0;
  }
}

/// The body of the `block`th link block.
RINGLET_DETAIL_INLINE void run_link_block(const Node& node, const Lease& lease, IngressState& state,
                                          u32 block) {
  const u32 senders = sending_link_blocks(node.links.blocks);
  if (block < senders) {
    run_channel_egress(node, lease, warp_in_block() * senders + block, block_warps * senders);
  } else {
    run_receiving_block(node, lease, state, block - senders, node.links.blocks - senders);
  }
}

}  // namespace ringlet::detail

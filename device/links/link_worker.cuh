// The warps that serve a node's links. GPU only.
//
// Each warp has a fixed set of rings, so every ring has one producer and one consumer. A link's
// rate is bound by its receiver warps, at about 15 M messages a second each.
#pragma once

#include <ringlet/device/common/block_sender.cuh>
#include <ringlet/device/common/message_taker.cuh>
#include <ringlet/device/egress/egress_worker.cuh>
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

  /// Gives that channel one turn.
  RINGLET_DETAIL_INLINE void receive_from(u32 number) {
    u32 head = node_.links.states[number].received;
    receive(RingRules::of_channel(node_, number), node_.links.in[number], head);
    __syncwarp();
    if (thread_in_warp() == 0) update_receiver_state(node_, number, head);
    __syncwarp();
  }

 private:
  static constexpr u32 idle_width = 4;

  RINGLET_DETAIL_INLINE void receive(const RingRules& rules, const RingBuffer& ring, u32& head) {
    const u32 thread = thread_in_warp();
    // A narrower read of an idle ring returns sooner.
    Word word = with_lap({}, !ring.lap_at(head + thread));
    if (thread < idle_width || backlog_) word = ring.peek(head + thread);
    backlog_ = false;
    for (u32 step = 0; step < steps_per_turn; ++step) {
      const u32 arrived = leading_run(ballot(ring.holds(head + thread, word)));
      if (arrived == 0) return;
      backlog_ = count_bits(arrived) >= idle_width;
      const u32 plain = leading_run(arrived & ballot(RingRules::is_plain(header_of(word))));
      const u32 count = past_highest(plain & ~ballot(header_of(word).more()));
      const bool paid =
          thread == 0 && count != 0 && rules.pay(count, spare_) == RingRules::Verdict::paid;
      const bool together = ballot(paid) != 0;
      const u32 taken = together ? count : MessageTaker::take(rules, ring, head);
      if (taken == 0) return;
      head += taken;
      const Word next = ring.peek(head + thread);
      if (thread == 0) ring.publish_head(head);
      if (together) spread(rules, word, count);
      word = next;
    }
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
  bool backlog_ = false;
};

/// Receives from every `step`th channel from `first` on.
RINGLET_DETAIL_INLINE void run_link_receiver(const Node& node, const Lease& lease, u32 first,
                                             u32 step) {
  const Links& links = node.links;
  LinkReceiver receiver{node};
  for (bool stop = first >= links.count(); !stop;) {
    const u32 stopped = observe(node.stop_flags[blockIdx.x].lease);
    for (u32 number = first; number < links.count(); number += step) receiver.receive_from(number);
    stop = ballot(stopped == lease.number) != 0;
  }
  if (thread_in_warp() != 0) return;
  for (u32 number = first; number < links.count(); number += step)
    links.states[number].flow.release(node.queues);
}

/// Fills the ring of every `step`th channel from `first` on.
RINGLET_DETAIL_INLINE void run_channel_egress(const Node& node, const Lease& lease, u32 first,
                                              u32 step) {
  const Links& links = node.links;
  for (bool stop = first >= links.count(); !stop;) {
    const u32 stopped = observe(node.stop_flags[blockIdx.x].lease);
    for (u32 number = first; number < links.count(); number += step) {
      EgressWorker egress{node.queues, node.queues.of_channel(number), links.out[number]};
      for (u32 steps = 1; egress.step() && steps < steps_per_turn;) ++steps;
      if (thread_in_warp() == 0) update_sender_state(node, number, egress.blocked(), egress.head());
      egress.save();
    }
    stop = ballot(stopped == lease.number) != 0;
  }
}

/// The body of the `block`th link block.
RINGLET_DETAIL_INLINE void run_link_block(const Node& node, const Lease& lease, u32 block) {
  constexpr u32 receivers = receiver_warps(block_threads);
  const u32 warp = warp_in_block();
  const u32 blocks = node.links.blocks;
  if (warp < receivers) {
    run_link_receiver(node, lease, warp * blocks + block, receivers * blocks);
  } else {
    run_channel_egress(node, lease, (warp - receivers) * blocks + block,
                       (block_warps - receivers) * blocks);
  }
}

}  // namespace ringlet::detail

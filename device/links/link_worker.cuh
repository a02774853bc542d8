// The warps that serve a node's links. On a node with links they also read the host's lanes. GPU
// only.
//
// Each warp has a fixed set of rings, so every ring has one producer and one consumer. A link's
// rate is bound by its receiver warps, at about 15 M messages a second each. Reading four times as
// many words at once speeds up a lane, but slows the channels by a fifth.
#pragma once

#include <ringlet/device/common/block_sender.cuh>
#include <ringlet/device/egress/egress_worker.cuh>
#include <ringlet/device/links/link_receiver.cuh>

namespace ringlet::detail {

/// A ring keeps its warp for this many steps before the warp's other rings get their turn.
inline constexpr u32 steps_per_turn = 32;

/// A warp as the link receiver of some rings.
class WarpLinkReceiver {
 public:
  RINGLET_DETAIL_INLINE WarpLinkReceiver(const Node& node, LaneFlow* flow, u32 channel)
      : node_(node), rules_{node, flow, channel} {}

  RINGLET_DETAIL_INLINE void receive_from(const RingBuffer& ring, u32& head) {
    const u32 thread = thread_in_warp();
    // A narrower read of an idle ring returns sooner.
    Word word = with_lap({}, !ring.lap_at(head + thread));
    if (thread < idle_width || backlog_) word = ring.peek(head + thread);
    backlog_ = false;
    for (u32 step = 0; step < steps_per_turn; ++step) {
      const u32 arrived = leading_run(ballot(ring.holds(head + thread, word)));
      if (arrived == 0) return;
      backlog_ = count_bits(arrived) >= idle_width;
      const u32 plain = leading_run(arrived & ballot(LinkReceiver::is_plain(header_of(word))));
      const u32 count = past_highest(plain & ~ballot(header_of(word).more()));
      if (count == 0 || pay(count) != LinkReceiver::Verdict::paid) {
        const u32 taken = take_one(ring, head);
        if (taken == 0) return;
        __syncwarp();
        head += taken;
        if (thread == 0) ring.publish_head(head);
        word = ring.peek(head + thread);
        continue;
      }
      head += count;
      const Word next = ring.peek(head + thread);
      if (thread == 0) ring.publish_head(head);
      spread(word, count);
      word = next;
    }
  }

  RINGLET_DETAIL_INLINE void leave() {
    if (thread_in_warp() == 0 && credit_ != 0) node_.queues.arena.refund(credit_);
  }

 private:
  static constexpr u32 idle_width = 4;

  /// Makes sure that the warp has credit for `words`, and takes some more so as not to ask each
  /// time.
  RINGLET_DETAIL_INLINE LinkReceiver::Verdict pay(u32 words) {
    if (credit_ >= words) return LinkReceiver::Verdict::paid;
    const u32 amount = words - credit_ + node_.queues.ring_grant();
    u32 verdict = 0;
    if (thread_in_warp() == 0) verdict = static_cast<u32>(rules_.pay(amount));
    const auto agreed = static_cast<LinkReceiver::Verdict>(from_thread(0, verdict));
    if (agreed == LinkReceiver::Verdict::paid) credit_ += amount;
    return agreed;
  }

  /// Routes the words of the first `count` threads, which hold whole, plain messages.
  RINGLET_DETAIL_INLINE void spread(Word word, u32 count) {
    const u32 thread = thread_in_warp();
    const Header header = header_of(word);
    const bool mine = thread < count;
    credit_ -= count;
    RoutedHead routed{word, 0};
    if (mine && header.is_head()) routed = rules_.route(word);
    send_from_warp(node_.queues, ballot(mine), routed.head, routed.queue,
                   [&](u32 queue, u32 end) { rules_.note_sent(queue, end); });
    __syncwarp();
  }

  /// Receives one message of any kind, if all of it has arrived and it need not wait for credit.
  /// Returns its number of words, or zero.
  RINGLET_DETAIL_INLINE u32 take_one(const RingBuffer& ring, u32 head) {
    const u32 words = from_thread(0, thread_in_warp() == 0 ? ring.whole_message(head) : 0);
    if (words == 0) return 0;
    const auto word_at = [ring, head](u32 i) { return ring.await(head + i); };
    const Word first = word_at(0);
    const LinkReceiver rules = rules_;
    if (LinkReceiver::is_wave(header_of(first))) {
      if (thread_in_warp() == 0) receive_wave(node_, first, word_at(1));
      return words;
    }

    const bool many = header_of(first).form() == Form::broadcast;
    const BroadcastParts parts = rules.parts_of(many ? first : Word{});
    const LinkReceiver::Verdict verdict = pay(many ? rules.deposit_for(parts, words) : words);
    if (verdict == LinkReceiver::Verdict::wait) return 0;
    if (verdict == LinkReceiver::Verdict::lose) {
      if (thread_in_warp() == 0) rules.lose(word_at);
      return words;
    }
    for (u32 done = 0; done < (many ? parts.size() : 1); done += warp_size) {
      const u32 i = done + thread_in_warp();
      BroadcastPart part{};
      if (many && i < parts.size()) part = parts[i];
      const RoutedHead routed = many ? rules.route(part) : rules.route(first);
      if (!copy(ring, head, words, many ? part.end != 0 : i == 0, routed) && part.end != 0)
        parts.lose(part, Cause::queues);
    }
    if (credit_ > 2 * node_.queues.ring_grant()) {
      if (thread_in_warp() == 0) node_.queues.arena.refund(credit_);
      credit_ = 0;
    }
    return words;
  }

  /// Each `active` thread writes the message to a queue of its own. False if there is no credit.
  RINGLET_DETAIL_INLINE bool copy(const RingBuffer& ring, u32 head, u32 words, bool active,
                                  RoutedHead routed) {
    const u32 thread = thread_in_warp();
    const u32 needed = count_bits(ballot(active)) * words;
    if (credit_ < needed) {
      if (ballot(thread == 0 && node_.queues.arena.pay_or_grow(needed - credit_)) == 0)
        return false;
      credit_ = needed;
    }
    credit_ -= needed;
    const QueueWriter queue = node_.queues.writer(routed.queue);
    Claim claim{};
    if (active) claim = queue.claim(words);
    for (u32 start = 0; start < words; start += warp_size) {
      Word held{};
      if (start + thread < words) held = ring.await(head + start + thread);
      RINGLET_DETAIL_ROLLED
      for (u32 i = start; i < words && i < start + warp_size; ++i) {
        const Word word{from_thread(i, held.control), from_thread(i, held.payload)};
        if (active) queue.write(claim.page, claim.ticket + i, i == 0 ? routed.head : word);
      }
    }
    if (active) rules_.note_sent(routed.queue, claim.ticket + words);
    return true;
  }

  const Node& node_;
  LinkReceiver rules_;
  u32 credit_ = 0;  ///< Shared by the warp.
  bool backlog_ = false;
};

/// Receives from the lane with the number `first`, given shared memory for its `flow`. Without
/// that, it receives from every `step`th channel from `first` on.
RINGLET_DETAIL_INLINE void run_link_receiver(const Node& node, const Lease& lease, LaneFlow* flow,
                                             u32 first, u32 step) {
  const Links& links = node.links;
  const bool from_host = flow != nullptr;
  const u32 end = !from_host ? links.count() : lease.lanes[first] != nullptr ? first + 1 : 0;
  if (from_host && thread_in_warp() == 0) *flow = node.counters->lane_flows[first];
  __syncwarp();
  WarpLinkReceiver receiver{node, flow, first % links.channels};
  for (bool stop = first >= end; !stop;) {
    const u32 stopped = observe(node.stop_flags[blockIdx.x].lease);
    for (u32 number = first; number < end; number += step) {
      u32 head = from_host ? node.counters->lane_heads[number] : links.states[number].received;
      receiver.receive_from(from_host ? lease.lane(number) : links.in[number], head);
      __syncwarp();
      if (thread_in_warp() == 0 && from_host) node.counters->lane_heads[number] = head;
      if (thread_in_warp() == 0 && !from_host) update_receiver_state(node, number, head);
      __syncwarp();
    }
    stop = ballot(stopped == lease.number) != 0;
  }
  receiver.leave();
  if (!from_host || thread_in_warp() != 0) return;
  flow->release(node.queues);
  node.counters->lane_flows[first] = *flow;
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

/// The body of the `block`th link block or, given its `ingress` state, of the `block`th ingress
/// block.
RINGLET_DETAIL_INLINE void run_link_block(const Node& node, const Lease& lease,
                                          IngressState* ingress, u32 block) {
  constexpr u32 receivers = receiver_warps(block_threads);
  const bool from_host = ingress != nullptr;
  const u32 warp = warp_in_block();
  const u32 blocks = from_host ? node.ingress_blocks : node.links.blocks;
  if (warp < (from_host ? lanes_per_ingress_block : receivers)) {
    run_link_receiver(node, lease, from_host ? &ingress->flows[warp] : nullptr,
                      warp * blocks + block, from_host ? 1 : receivers * blocks);
  } else if (!from_host) {
    run_channel_egress(node, lease, (warp - receivers) * blocks + block,
                       (block_warps - receivers) * blocks);
  }
}

}  // namespace ringlet::detail

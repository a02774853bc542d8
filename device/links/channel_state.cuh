// What the two ends of a channel tell their nodes, for both backends. Each channel has one egress
// worker and one receiver, and each of them alone writes its half of the ChannelState.
#pragma once

#include <ringlet/detail/node/lease.hpp>
#include <ringlet/device/common/ring_rules.cuh>

namespace ringlet::detail {

/// Has the channel's receiving node woken, if it is parked. For a node of another process, the
/// transport does that.
RINGLET_DETAIL_INLINE void announce_input(const Node& node, u32 number) {
  if (const u32 peer = node.links.peer_of(number); node.links.local.has(peer))
    publish<Scope::system>(control_of(node, peer).has_input, 1U);
}

/// Tells a peer whether this node is short of credit. The first channel of each link carries that.
RINGLET_DETAIL_INLINE void publish_pressure(const Node& node, u32 number) {
  if (number % node.links.channels != 0) return;
  ChannelState& state = node.links.states[number];
  const bool is_short = node.queues.arena.credit() < static_cast<i32>(floor_for_host(node));
  const u32 pressure = is_short ? 2 * node.counters->full_turnovers + 1 : 0;
  if (pressure == state.sent_pressure) return;
  publish<Scope::system>(node.links.out[number].cursors->pressure, state.sent_pressure = pressure);
}

/// Updates the backpressure from the sending end of a channel. One thread calls it after each turn
/// at filling the ring, with `blocked` set if the ring was full.
RINGLET_DETAIL_INLINE void update_sender_state(const Node& node, u32 number, bool blocked,
                                               u32 head) {
  ChannelState& state = node.links.states[number];
  const u32 stalled =
      blocked ? observe(node.queues.tails[node.queues.of_channel(number)].tail) - head : 0;
  if (stalled != state.stalled) add(node.counters->stalled, stalled - state.stalled);
  state.stalled = stalled;
  publish_pressure(node, number);
}

/// Saves the receiver's position, and reads the peer's backpressure. One thread calls it after each
/// turn at receiving.
RINGLET_DETAIL_INLINE void update_receiver_state(const Node& node, u32 number, u32 head) {
  ChannelState& state = node.links.states[number];
  state.received = head;
  if (number % node.links.channels != 0) return;
  const u32 pressure = observe<Scope::system>(node.links.in[number].cursors->pressure);
  if (const u32 change = pressure % 2 - state.seen_pressure % 2)
    add(node.counters->pressure, change);
  state.seen_pressure = pressure;
}

/// What a pair of channels adds to a LeaseReport.
struct ChannelReport {
  /// A hash of how much was sent to the peer, less a hash of how much was received from it.
  u64 balance;
  bool busy;
};

/// Does what is due for a pair of channels once every worker has left a lease, after which the node
/// may park.
RINGLET_DETAIL_INLINE ChannelReport end_lease_on_channel(const Node& node, u32 number) {
  const Links& links = node.links;
  ChannelState& state = links.states[number];
  const u32 sent = node.queues.consumers[node.queues.of_channel(number)].queue.head;
  if (state.announced != sent) {
    // An egress worker's own announcement has no fence, and so may have overtaken its words.
    fence<Scope::system>();
    announce_input(node, number);
    state.announced = sent;
  }
  publish_pressure(node, number);

  // It is zero for an unused channel, so a node that has never run needs no report.
  const auto hash = [&](u32 from, u32 to, u32 position) {
    const u64 channel = u64{(from * max_nodes + to) << 12 | number % links.channels} << 32;
    return scatter(channel | position) - scatter(channel | first_ticket);
  };
  const u32 peer = links.peer_of(number);
  const RingBuffer& in = links.in[number];
  return {hash(links.self, peer, sent) - hash(peer, links.self, state.received),
          in.holds(state.received, in.peek(state.received))};
}

}  // namespace ringlet::detail

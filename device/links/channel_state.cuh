// What the two ends of a channel tell their nodes, for both backends. Each channel has one egress
// worker and one receiver, and each of them alone writes its half of the ChannelState.
#pragma once

#include <ringlet/device/common/ring_rules.cuh>

namespace ringlet::detail {

/// Updates the backpressure from the sending end of a channel. One thread calls it after each turn
/// at filling the ring, with `blocked` set if the ring was full.
RINGLET_DETAIL_INLINE void update_sender_state(const Node& node, u32 number, bool blocked,
                                               u32 head) {
  ChannelState& state = node.links.states[number];
  const u32 stalled =
      blocked ? observe(node.queues.tails[node.queues.of_channel(number)].tail) - head : 0;
  if (stalled != state.stalled) add(node.counters->stalled, stalled - state.stalled);
  state.stalled = stalled;

  if (number != 0 || node.links.self == gateway) return;
  const auto credit = static_cast<i32>(observe(node.queues.arena.counters->credit));
  const u32 pressure =
      credit < static_cast<i32>(floor_for_host(node)) ? 2 * node.counters->full_turnovers + 1 : 0;
  if (pressure == state.sent_pressure) return;
  publish<Scope::system>(node.links.out[number].cursors->pressure, state.sent_pressure = pressure);
}

/// Saves the receiver's position, and on the gateway reads the peer's backpressure. One thread
/// calls it after each turn at receiving.
RINGLET_DETAIL_INLINE void update_receiver_state(const Node& node, u32 number, u32 head) {
  ChannelState& state = node.links.states[number];
  state.received = head;
  if (node.links.self != gateway || number % node.links.channels != 0) return;
  const u32 pressure = observe<Scope::system>(node.links.in[number].cursors->pressure);
  if (const u32 change = pressure % 2 - state.seen_pressure % 2)
    add(node.counters->pressure, change);
  state.seen_pressure = pressure;
}

/// A term of `LeaseReport::balance`: a hash of how much was sent on the channel to a peer, less a
/// hash of how much was received on the channel back.
RINGLET_DETAIL_INLINE u64 balance_of(const Node& node, u32 number) {
  const Links& links = node.links;
  const auto hash = [&](u32 from, u32 to, u32 position) {
    return scatter(u64{(from * max_nodes + to) << 12 | number % links.channels} << 32 | position);
  };
  const u32 peer = links.peer_of(number);
  return hash(links.self, peer, node.queues.consumers[node.queues.of_channel(number)].queue.head) -
         hash(peer, links.self, links.states[number].received);
}

}  // namespace ringlet::detail

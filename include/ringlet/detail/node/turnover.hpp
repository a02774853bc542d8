// Turnovers, which renew the allowances of lanes and channels (ring_flow.hpp). A turnover is the
// time in which some queues get through all that they held at its start. It ends between leases.
//
// - A node's own turnover covers all its queues but the channels'. It renews the allowances of the
//   channels that come in. It waits for no other node, so two nodes cannot wait for each other.
// - A full turnover also covers the channels that go out.
// - The lanes' allowances are renewed by a full turnover, once every other node that is short of
//   credit has had one too. So the host cannot overfill such a node by way of others. No node's
//   turnover waits for that renewal.
//
// On a lone node the three are the same. Once every worker has left a lease, each of `step` threads
// calls the functions here with its own `first`.
#pragma once

#include <ringlet/detail/node/node.hpp>

namespace ringlet::detail {

/// Which parts of a node keep a turnover from ending.
struct Lagging {
  bool own = false;    ///< One of the node's own queues still has words from the turnover's start.
  bool links = false;  ///< An outgoing channel has.
  bool peers = false;  ///< A node that is short of credit has not had a full turnover.
};

RINGLET_DETAIL_INLINE Lagging find_lagging(const Node& node, u32 first, u32 step) {
  const Queues& queues = node.queues;
  Lagging lagging;
  for (u32 queue = first; queue < node.held_queue(); queue += step) {
    ConsumerState& consumer = queues.consumers[queue];
    if (ahead(consumer.queue.head, consumer.turnover) < 0) {
      (queue < queues.of_channel(0) ? lagging.own : lagging.links) = true;
    } else {
      // Tickets wrap, so the mark must keep up while other queues lag.
      consumer.turnover = consumer.queue.head;
    }
  }
  for (u32 number = first; number < node.links.count(); number += step) {
    const ChannelState& state = node.links.states[number];
    lagging.peers |= state.seen_pressure != 0 && state.seen_pressure == state.counted_pressure;
  }
  return lagging;
}

/// Ends the turnovers that are complete, given what any of the threads has found lagging.
RINGLET_DETAIL_INLINE void end_turnovers(const Node& node, Lagging lagging, u32 first, u32 step) {
  if (lagging.own) return;
  const bool full = !lagging.links;
  const bool renews = full && !lagging.peers;
  const Queues& queues = node.queues;
  const u32 end = full ? node.held_queue() : queues.of_channel(0);
  for (u32 queue = first; queue < end; queue += step) {
    queues.consumers[queue].turnover = observe(queues.tails[queue].tail);
    if (renews) queues.consumers[queue].order.copied = 0;
  }
  for (u32 number = first; number < node.links.count(); number += step) {
    ChannelState& state = node.links.states[number];
    state.flow.renew();
    if (renews) state.counted_pressure = state.seen_pressure;
  }
  if (first == 0) queues.arena.counters->channel_turns.advance();
  if (first == 0 && full) ++node.counters->full_turnovers;
  if (!renews) return;
  for (u32 lane = first; lane < max_lanes; lane += step) node.counters->lane_flows[lane].renew();
  if (first != 0) return;
  queues.arena.counters->lane_turns.advance();
  ++node.counters->lane_renewals;
}

}  // namespace ringlet::detail

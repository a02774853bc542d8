// A phase is an actor of the engine's own that learns when its groups are quiet, at no cost to any
// send.
//
// It sends a wave: a marker through the queues of every shard and dedicated block. On a shard, the
// marker passes the host queue and then the actors' queue. After that, the queue's system actor
// adds to a sum how many messages its shard has handled for the groups. Suppose that two waves in a
// row give the same sum. A message that was queued or being handled between them would lie after
// the first wave's marker and before the second's, and would have changed the sum. So there was
// none, and the groups were quiet.
//
// With several nodes, a signal called a front first goes down every channel of every link. A node
// sends its markers once all its fronts have come, so the markers also lie behind whatever was in a
// link. It then sends its share of the sum to the gateway. Each node has a PhaseState, and only the
// gateway's has the waiter.
//
// The phase's own shard runs `run_phase`, every system actor runs `pass_marker`, and the link
// receivers run `receive_wave_signal`. The four races:
// - A block handles a batch of messages at once, so a marker could overtake an earlier message. It
//   therefore goes as a broadcast, which a shard handles only after it has handled all that came
//   before, and has sent what those handlers sent.
// - Many workers add to a sum at once. One atomic adds both a value and a count of contributors, so
//   exactly one of them sees the sum complete; see `completes`.
// - A group is stopped between two waves, and its count leaves the sum. The phase starts afresh.
// - A second waiter arrives during a wave, which may be older than its own messages. Its request
//   goes round the queue until the first waiter has been answered.
#pragma once

#include <ringlet/detail/dispatch/delivery.hpp>
#include <ringlet/detail/node/handler_send.hpp>
#include <ringlet/phase.hpp>

namespace ringlet::detail {

inline constexpr u32 max_phase_groups = 8;
/// The arena's slack pages have room for one wave of each of this many phases, and one of the
/// flush.
inline constexpr u32 max_phases = 60;
/// Markers spread over the queues as a tree: each system actor passes one to this many others.
inline constexpr u32 wave_branches = 4;

struct PhaseState {
  Header groups[max_phase_groups];  ///< The first address of each group. Unused entries are null.

  Header listener;  ///< Where the Quiet goes, or null.
  u64 asker;        ///< The token of the ask to answer, or zero.
  u32 waves;  ///< The waves sent for the present waiter, counted up to 2. Zero if nobody waits.
  u32 last_sum;
  u32 living_groups;

  /// The sum so far, above the number of system actors that have added to it.
  alignas(128) u64 tally;
  u64 shares;  ///< On the gateway: the sum so far, above the number of nodes that have added to it.
  u64 fronts;  ///< In its lower half, the number of fronts that have come.
  u32 losses;  ///< The sum of the shares' `losses`.
};

/// The message of a wave's marker, front or share.
struct Marker {
  u32 phase_group;
  u32 phase_index;
  /// In a marker, the number of queues that the wave passes on this node. In a share, the node's
  /// sum. In a front, whether it is on the first channel from the gateway, which tells the
  /// receiving node to send its own fronts.
  u32 value;
  u32 losses = 0;         ///< In a share: its node's `NodeCounters::losses`.
  u32 in_host_queue = 0;  ///< In a marker: whether it has yet to pass the actors' queue.

  constexpr Header phase() const { return Header::address(phase_group, phase_index); }
};

RINGLET_DETAIL_INLINE Header system_actor_of(const Shards& shards, u32 queue) {
  return queue < shards.count ? Header::address(system_actor_group, queue)
                              : Header::address(dedicated_system_actor_group, queue - shards.count);
}

/// Writes a part of a wave straight to a queue, and overdraws the arena's credit if it must. A lost
/// part would leave its phase waiting for ever.
template <class M>
RINGLET_DETAIL_INLINE void post_with_overdraft(const Node& node, u32 queue, Header header,
                                               u64 token, const M& message) {
  const Envelope<> sent{header, token, bytes_of(message), wire_size<M>()};
  node.queues.arena.refund(0 - sent.words());
  node.queues.write(queue, sent);
}

/// Sends a marker to the system actor of the shard or dedicated block with that queue.
RINGLET_DETAIL_OUT_OF_LINE void send_marker(const Node& node, u32 queue, Marker marker,
                                            bool through_host_queue) {
  const Header system_actor = system_actor_of(node.queues.shards, queue);
  const u32 through = through_host_queue ? node.queues.for_host(queue) : queue;
  marker.in_host_queue = through != queue ? 1 : 0;
  post_with_overdraft(node, through, signal_to(system_actor, Signal::wave, Form::broadcast),
                      system_actor.index() + 1, marker);
}

RINGLET_DETAIL_INLINE void send_markers(const Node& node, Marker marker) {
  marker.value = node.queues.shards.count + node.dedicated.opened;
  send_marker(node, 0, marker, true);
}

RINGLET_DETAIL_OUT_OF_LINE void send_fronts(const Node& node, Marker marker) {
  RINGLET_DETAIL_ROLLED
  for (u32 number = 0; number < node.links.count(); ++number) {
    marker.value = node.links.self == gateway && number % node.links.channels == 0 ? 1 : 0;
    post_with_overdraft(node, node.queues.of_channel(number), signal_to({}, Signal::wave_front), 0,
                        marker);
  }
}

/// Adds `sum` to a tally that `parts` callers share. For the last of them, it resets the tally,
/// puts the total in `sum` and returns true.
RINGLET_DETAIL_OUT_OF_LINE bool completes(u64& tally, u32& sum, u32 parts) {
  const u64 share = u64{sum} << 32 | 1;
  const u64 whole = fetch_add(tally, share) + share;
  if (static_cast<u32>(whole) != parts) return false;
  publish(tally, u64{0});
  // Orders the reset before the caller's next send, and so before the next wave's `fetch_add`s.
  fence<Scope::node>();
  sum = static_cast<u32>(whole >> 32);
  return true;
}

RINGLET_DETAIL_INLINE PhaseState& state_of(const GroupTables& groups, Marker marker) {
  return *reinterpret_cast<PhaseState*>(groups[marker.phase_group].states);
}

/// Takes one node's sum to the gateway. There, the last share to come sends the total to the phase.
RINGLET_DETAIL_OUT_OF_LINE void add_share(const Node& node, Marker share) {
  if (node.links.self != gateway) {
    return post_with_overdraft(node, node.queue_to(gateway, 0), signal_to({}, Signal::wave_share),
                               0, share);
  }
  PhaseState& phase = state_of(node.groups, share);
  if (share.losses != 0) {
    add(phase.losses, share.losses);
    // Orders the losses before the share that may complete the wave, so that `run_phase` reads
    // them.
    fence<Scope::node>();
  }
  if (node.linked() && !completes(phase.shares, share.value, node.links.nodes)) return;
  post_with_overdraft(node, node.shard_of(share.phase()),
                      signal_to(share.phase(), Signal::wave_done), 0, share.value);
}

/// Handles a front or a share that has come from another node. A link receiver calls it.
RINGLET_DETAIL_INLINE void receive_wave_signal(const Node& node, Signal signal, Marker marker) {
  if (!node.groups.still_has(marker.phase())) return;
  if (signal == Signal::wave_share) return add_share(node, marker);
  if (marker.value != 0) send_fronts(node, marker);
  // Orders the tickets of the messages that came before this front ahead of the count of fronts,
  // and so ahead of the tickets of every marker.
  fence<Scope::node>();
  if (completes(state_of(node.groups, marker).fronts, marker.value, node.links.count()))
    send_markers(node, marker);
}

/// Handles a marker as a system actor: passes it on, and adds this shard's count to the wave's sum.
RINGLET_DETAIL_INLINE void pass_marker(const Node& node, const Delivery& delivery) {
  const auto marker = read_as<Marker>(delivery.message());
  if (!node.groups.still_has(marker.phase())) return;
  const u32 queue = node.shard_of(delivery.header);
  if (marker.in_host_queue != 0 || queue >= node.queues.shards.count) {
    const u32 first_child = queue * wave_branches + 1;
    RINGLET_DETAIL_ROLLED
    for (u32 i = first_child; i < marker.value && i < first_child + wave_branches; ++i)
      send_marker(node, i, marker, true);
  }
  if (marker.in_host_queue != 0) return send_marker(node, queue, marker, false);

  PhaseState& phase = state_of(node.groups, marker);
  u32 handled = 0;
  RINGLET_DETAIL_ROLLED
  for (const Header& group : phase.groups) {
    if (group.bits == 0) break;
    if (node.groups.still_has(group))
      handled += observe(node.groups.details_of(group).activity[queue].messages);
  }
  if (!completes(phase.tally, handled, marker.value)) return;
  add_share(node,
            {marker.phase_group, marker.phase_index, handled, observe(node.counters->losses)});
}

/// Handles `await_quiet` or `wave_done` for the phase. It starts another wave unless the last two
/// agree. Returns `status_ok`, or the reason to reject the message.
RINGLET_DETAIL_INLINE u32 run_phase(Worker& worker, const Delivery& delivery) {
  const Node& node = worker.node();
  auto& phase = *reinterpret_cast<PhaseState*>(delivery.states);
  const Header self = delivery.header.receiver();
  u32 living = 0;
  RINGLET_DETAIL_ROLLED
  for (const Header& group : phase.groups) living += node.groups.still_has(group) ? 1U : 0U;

  if (signal_of(delivery.header) == Signal::await_quiet) {
    const auto listener = read_as<Header>(delivery.message());
    if (phase.waves != 0) {
      // The waves under way may be older than this waiter's own messages, so its request goes to
      // the back of the queue.
      const Header again = signal_to(self, Signal::await_quiet, delivery.header.form());
      if (post_value(worker, again, delivery.asker(), listener)) return status_ok;
      node.note(Cause::queues, delivery.header);
      return status_of(DeadLetterReason::out_of_memory);
    }
    phase.listener = listener;
    phase.asker = delivery.asker();
  } else {
    const auto sum = read_as<u32>(delivery.message());
    const u32 losses = take_cell(phase.losses);
    // A stopped group's count leaves the sum, so a wave that may have missed it does not count.
    if (living != phase.living_groups) phase.waves = 0;
    if (phase.waves > 1 && sum == phase.last_sum) {
      phase.waves = 0;
      if (phase.listener.bits != 0)
        notify(worker, phase.listener, Quiet{Access::make<Phase>(self)});
      // The answer is the count of losses, all of which the host must have heard of before it
      // trusts the quiet.
      answer_bytes(worker, phase.asker, status_ok, bytes_of(losses), sizeof losses);
      return status_ok;
    }
    phase.last_sum = sum;
  }
  phase.living_groups = living;
  if (phase.waves < 2) ++phase.waves;
  const Marker marker{self.group(), self.index(), 0};
  node.linked() ? send_fronts(node, marker) : send_markers(node, marker);
  return status_ok;
}

}  // namespace ringlet::detail

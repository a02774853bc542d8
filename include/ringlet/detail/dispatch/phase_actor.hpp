// A phase is an actor of the engine's own that learns when its groups are quiet, at no cost to any
// send.
//
// It sends a wave: a marker through every queue, at which a system actor adds up how many messages
// its shard has handled for the groups. Say two waves in a row give one sum. A message that was
// queued or being handled between them would lie after the first's marker and before the second's,
// and would have changed the sum. So there was none, and the groups were quiet.
//
// A marker goes as a broadcast, which a shard handles only after all that came before it.
//
// With several nodes, a front first goes down every channel of every link. A node sends its markers
// once all its fronts have come, so they also lie behind whatever was in a link. It then sends its
// share of the sum to the gateway. Each node has a PhaseState, and the gateway's has the waiter.
#pragma once

#include <ringlet/detail/dispatch/delivery.hpp>
#include <ringlet/detail/node/handler_send.hpp>
#include <ringlet/phase.hpp>

namespace ringlet::detail {

inline constexpr u32 max_phase_groups = 8;
/// The arena's slack holds a wave of each, and of the flush.
inline constexpr u32 max_phases = 60;
inline constexpr u32 wave_branches = 4;

struct PhaseState {
  Header groups[max_phase_groups];  ///< The first address of each; null for none.

  Header listener;
  u64 asker;
  u32 waves;  ///< For the present waiter; zero if there is none.
  u32 last_sum;
  u32 living_groups;

  alignas(128) u64 tally;  ///< The sum so far, above the system actors that have added to it.
  u64 shares;              ///< The same for the nodes.
  u64 fronts;              ///< That have come.
  u32 losses;              ///< The sum of the shares'.
};

struct Marker {
  u32 phase_group;
  u32 phase_index;
  u32 value;  ///< The node's queues. In a share, its sum; in a front, whether it is the gateway's
              ///< first.
  u32 losses = 0;  ///< In a share: its node's `NodeCounters::losses`.

  constexpr Header phase() const { return Header::address(phase_group, phase_index); }
};

RINGLET_DETAIL_INLINE Header system_actor_of(const Shards& shards, u32 queue) {
  return queue < shards.count ? Header::address(system_actor_group, queue)
                              : Header::address(dedicated_system_actor_group, queue - shards.count);
}

/// A lost part of a wave would leave its phase waiting for good, so it overdraws if it must.
template <class M>
RINGLET_DETAIL_INLINE void post_surely(Worker& worker, u32 queue, Header header, u64 token,
                                       const M& message) {
  constexpr u32 words = words_for(token_bytes + wire_size<M>());
  while (!post_to(worker, queue, header, token, bytes_of(message), wire_size<M>())) {
    worker.node().queues.arena.refund(0 - words);
    worker.earn(words);
  }
}

RINGLET_DETAIL_OUT_OF_LINE void send_marker(Worker& worker, u32 queue, Marker marker) {
  const Header system_actor = system_actor_of(worker.node().queues.shards, queue);
  post_surely(worker, queue, signal_to(system_actor, Signal::wave, Form::broadcast),
              system_actor.index() + 1, marker);
}

RINGLET_DETAIL_INLINE void send_markers(Worker& worker, Marker marker) {
  marker.value = worker.node().queues.shards.count + worker.node().dedicated.opened;
  send_marker(worker, 0, marker);
}

RINGLET_DETAIL_OUT_OF_LINE void send_fronts(Worker& worker, Marker marker) {
  const Node& node = worker.node();
  RINGLET_DETAIL_ROLLED
  for (u32 number = 0; number < node.links.count(); ++number) {
    marker.value = node.links.self == gateway && number % node.links.channels == 0 ? 1 : 0;
    post_surely(worker, node.queues.of_channel(number), signal_to({}, Signal::wave_front), 0,
                marker);
  }
}

/// Adds to a tally. The last of `parts` to do so gets the whole in `sum`, and true.
RINGLET_DETAIL_OUT_OF_LINE bool completes(u64& tally, u32& sum, u32 parts) {
  const u64 share = u64{sum} << 32 | 1;
  const u64 whole = fetch_add(tally, share) + share;
  if (static_cast<u32>(whole) != parts) return false;
  publish(tally, u64{0});
  // Keeps the reset before the next wave's additions.
  fence<Scope::node>();
  sum = static_cast<u32>(whole >> 32);
  return true;
}

RINGLET_DETAIL_INLINE PhaseState& state_of(const GroupTables& groups, Marker marker) {
  return *reinterpret_cast<PhaseState*>(groups[marker.phase_group].states);
}

/// The marker has one node's sum.
RINGLET_DETAIL_OUT_OF_LINE void add_share(Worker& worker, Marker share) {
  const Node& node = worker.node();
  if (node.links.self != gateway) {
    return post_surely(worker, node.queue_to(gateway, 0), signal_to({}, Signal::wave_share), 0,
                       share);
  }
  PhaseState& phase = state_of(node.groups, share);
  if (share.losses != 0) {
    add(phase.losses, share.losses);
    // Keeps it before the share that may complete the wave.
    fence<Scope::node>();
  }
  if (node.linked() && !completes(phase.shares, share.value, node.links.nodes)) return;
  post_surely(worker, node.shard_of(share.phase()), signal_to(share.phase(), Signal::wave_done), 0,
              share.value);
}

/// A front or a share has come from another node.
RINGLET_DETAIL_INLINE void meet_wave(Worker& worker, Signal signal, Marker marker) {
  const Node& node = worker.node();
  if (!node.groups.still_has(marker.phase())) return;
  if (signal == Signal::wave_share) return add_share(worker, marker);
  if (marker.value != 0) send_fronts(worker, marker);
  // What came before this front has its tickets before any marker does.
  fence<Scope::node>();
  if (completes(state_of(node.groups, marker).fronts, marker.value, node.links.count()))
    send_markers(worker, marker);
}

RINGLET_DETAIL_INLINE void pass_marker(Worker& worker, const Delivery& delivery) {
  const Node& node = worker.node();
  const auto marker = read_as<Marker>(delivery.message());
  if (!node.groups.still_has(marker.phase())) return;
  const u32 queue = node.shard_of(delivery.header);
  const u32 first_child = queue * wave_branches + 1;
  RINGLET_DETAIL_ROLLED
  for (u32 i = first_child; i < marker.value && i < first_child + wave_branches; ++i) {
    send_marker(worker, i, marker);
  }

  PhaseState& phase = state_of(node.groups, marker);
  u32 handled = 0;
  RINGLET_DETAIL_ROLLED
  for (const Header& group : phase.groups) {
    if (group.bits == 0) break;
    if (node.groups.still_has(group))
      handled += observe(node.groups.details_of(group).activity[queue].messages);
  }
  if (!completes(phase.tally, handled, marker.value)) return;
  add_share(worker,
            {marker.phase_group, marker.phase_index, handled, observe(node.counters->losses)});
}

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
      // The waves under way may be older than this waiter's own messages. It queues up again.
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
      // The host must have heard of that many losses before it trusts the quiet.
      answer_bytes(worker, phase.asker, status_ok, bytes_of(losses), sizeof losses);
      return status_ok;
    }
    phase.last_sum = sum;
  }
  phase.living_groups = living;
  if (phase.waves < 2) ++phase.waves;
  const Marker marker{self.group(), self.index(), 0};
  node.linked() ? send_fronts(worker, marker) : send_markers(worker, marker);
  return status_ok;
}

}  // namespace ringlet::detail

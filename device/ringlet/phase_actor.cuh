// A phase is an actor of the engine's own that learns when its groups are quiet, at no cost to any
// send.
//
// It sends a wave: a marker through every queue, at which a clerk adds up how many messages its
// shard has handled for the groups. Say two waves in a row give one sum. A message that was queued
// or being handled between them would lie after the first's marker and before the second's, and
// would have changed the sum. So there was none, and the groups were quiet.
//
// A marker goes as a broadcast, which a shard handles only after all that came before it.
#pragma once

#include <ringlet/delivery.cuh>
#include <ringlet/phase.hpp>
#include <ringlet/sending.cuh>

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

  alignas(128) u64 tally;  ///< The sum so far, above the clerks that have added to it.
};

struct Marker {
  u32 phase_group;
  u32 phase_index;
  u32 queues;
};

RINGLET_DETAIL_INLINE Header clerk_of(const Node& node, u32 queue) {
  return queue < node.shards.count ? Header::address(clerk_group, queue)
                                   : Header::address(seat_clerk_group, queue - node.shards.count);
}

/// A lost part of a wave would leave its phase waiting for good, so it overdraws if it must.
template <class M>
RINGLET_DETAIL_INLINE void post_surely(Worker& worker, Header header, u64 token, const M& message) {
  constexpr u32 words = words_for(token_bytes + wire_size<M>());
  while (!post_value(worker, header, token, message)) {
    worker.node().arena.refund(0 - words);
    worker.earn(words);
  }
}

RINGLET_DETAIL_APART void send_marker(Worker& worker, u32 queue, Marker marker) {
  const Header clerk = clerk_of(worker.node(), queue);
  post_surely(worker, signal_to(clerk, Signal::wave, Form::broadcast), clerk.index() + 1, marker);
}

/// Whether the group or phase whose first address this is has not been stopped.
RINGLET_DETAIL_INLINE bool still_exists(const Node& node, Header first) {
  const GroupEntry& entry = node.groups[first.group()];
  return entry.count != 0 && entry.first == first.index() &&
         (!first.pooled() || node.details_of(first).first == first);
}

RINGLET_DETAIL_INLINE void pass_marker(Worker& worker, const Delivery& delivery) {
  const Node& node = worker.node();
  const auto marker = read_as<Marker>(delivery.message());
  const Header address = Header::address(marker.phase_group, marker.phase_index);
  if (!still_exists(node, address)) return;
  const u32 queue = node.shard_of(delivery.header);
  const u32 first_child = queue * wave_branches + 1;
  RINGLET_DETAIL_ROLLED
  for (u32 i = first_child; i < marker.queues && i < first_child + wave_branches; ++i) {
    send_marker(worker, i, marker);
  }

  auto& phase = *reinterpret_cast<PhaseState*>(node.groups[address.group()].states);
  u32 handled = 0;
  RINGLET_DETAIL_ROLLED
  for (const Header& group : phase.groups) {
    if (group.bits == 0) break;
    if (still_exists(node, group))
      handled += observe(node.details_of(group).activity[queue].messages);
  }
  const u64 share = u64{handled} << 32 | 1;
  const u64 tally = fetch_add(phase.tally, share) + share;
  if (static_cast<u32>(tally) != marker.queues) return;
  publish(phase.tally, u64{0});
  // Keeps the reset before the next wave's additions.
  fence<Scope::node>();
  post_surely(worker, signal_to(address, Signal::wave_done), 0, static_cast<u32>(tally >> 32));
}

RINGLET_DETAIL_INLINE u32 run_phase(Worker& worker, const Delivery& delivery) {
  const Node& node = worker.node();
  auto& phase = *reinterpret_cast<PhaseState*>(delivery.states);
  const Header self = delivery.header.receiver();
  u32 living = 0;
  RINGLET_DETAIL_ROLLED
  for (const Header& group : phase.groups) living += still_exists(node, group) ? 1U : 0U;

  if (signal_of(delivery.header) == Signal::await_quiet) {
    const auto listener = read_as<Header>(delivery.message());
    if (phase.waves != 0) {
      // The waves under way may be older than this waiter's own messages. It queues up again.
      const Header again = signal_to(self, Signal::await_quiet, delivery.header.form());
      if (post_value(worker, again, delivery.asker(), listener)) return status_ok;
      node.note(Shortage::queues);
      return status_of(DeadLetterReason::out_of_memory);
    }
    phase.listener = listener;
    phase.asker = delivery.asker();
  } else {
    const auto sum = read_as<u32>(delivery.message());
    // A stopped group's count leaves the sum, so a wave that may have missed it does not count.
    if (living != phase.living_groups) phase.waves = 0;
    if (phase.waves > 1 && sum == phase.last_sum) {
      phase.waves = 0;
      if (phase.listener.bits != 0)
        notify(worker, phase.listener, Quiet{Access::make<Phase>(self)});
      answer_bytes(worker, phase.asker, status_ok);
      return status_ok;
    }
    phase.last_sum = sum;
  }
  phase.living_groups = living;
  if (phase.waves < 2) ++phase.waves;
  send_marker(worker, 0, {self.group(), self.index(), node.shards.count + node.seats_opened});
  return status_ok;
}

}  // namespace ringlet::detail

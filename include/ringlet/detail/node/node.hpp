// Node, through which a worker reaches all of its node's queues and tables, and the small parts
// that have no header of their own. The host owns all the memory, and passes a Node to each lease.
#pragma once

#include <ringlet/dead_letters.hpp>
#include <ringlet/detail/node/columns.hpp>
#include <ringlet/detail/node/groups.hpp>
#include <ringlet/detail/node/links.hpp>
#include <ringlet/detail/node/queues.hpp>
#include <ringlet/detail/wire/bodies.hpp>
#include <ringlet/detail/wire/causes.hpp>
#include <ringlet/detail/wire/heap.hpp>
#include <ringlet/ring_buffer.cuh>

namespace ringlet::detail {

inline constexpr u32 reason_count = static_cast<u32>(DeadLetterReason::malformed) + 1;

/// A dedicated block runs one dedicated actor, and has a queue and a lane of its own.
inline constexpr u32 max_dedicated_blocks = 8;
inline constexpr u32 max_lanes = common_lanes + max_dedicated_blocks;

constexpr u32 status_of(DeadLetterReason reason) { return static_cast<u32>(reason) + 1; }
constexpr DeadLetterReason reason_of(u32 status) {
  return static_cast<DeadLetterReason>(status - 1);
}

/// Returns the cause of an ordinary dead letter. It is not for `out_of_memory`, whose cause is the
/// limit that was reached.
constexpr Cause cause_for(DeadLetterReason reason) {
  return reason == DeadLetterReason::inbox_full  ? Cause::inbox_full
         : reason == DeadLetterReason::cancelled ? Cause::cancelled
         : reason == DeadLetterReason::malformed ? Cause::malformed
                                                 : Cause::no_receiver;
}

/// The counters and locks that a node's workers share. They lie in node memory.
struct NodeCounters {
  u64 dead_letters[reason_count];
  CauseTable causes;     ///< Counted since the last report.
  u32 losses;            ///< How many times a loss has been added to `causes`. It is never reset.
  u32 losses_elsewhere;  ///< Set for good once a node that has had a loss adds to a reduction here.
  u32 lane_heads[max_lanes];
  RingFlow lane_flows[max_lanes];
  ColumnJob* column_jobs[common_lanes];  ///< The last job that each lane has started.
  u64 column_words;                      ///< How many words of those jobs are not yet in a queue.
  u32 blocks_done;                       ///< The blocks that have left the current lease.
  u32 stalled;                           ///< Words in the queues of channels whose rings are full.
  u32 pressure;                          ///< How many of the other nodes are short of credit.
  u32 full_turnovers;
  u32 lane_renewals;  ///< How often the lanes' allowances have been renewed; see turnover.hpp.
  u32 breadcrumb_lock;
  /// Read as signed: about how many published messages are queued for parts of topics below their
  /// roots. A lease that leaves the queues empty resets it.
  u32 unfinished_publications;
  u32 link_losses;  ///< How many events and packed messages for the host its links have dropped.
  u64 lease_lock;   ///< Names the lease that is running on the node, or is zero.
};

/// What a block polls besides its queues or lanes.
struct alignas(32) StopFlag {
  u32 lease;         ///< Tells the block to leave the lease with this number.
  u64 column_lanes;  ///< For an ingress block, a bit for each lane whose ColumnJob needs it.
};

/// Where a dedicated actor's state is kept between leases. It is empty if the block has no actor.
struct DedicatedActor {
  std::byte* state;
  u32 bytes;
  u32 type;
};

struct DedicatedBlocks {
  /// How many blocks have ever had an actor. Each keeps running from then on, so that its queue is
  /// always read.
  u32 opened;
  DedicatedActor actors[max_dedicated_blocks];
};

/// The rings for the bodies of long packed messages.
struct BodyRings {
  BodyRing by_route[3];  ///< Indexed by BodyRoute, from `to_node` on.

  RINGLET_DETAIL_INLINE const BodyRing& of(BodyRoute route) const {
    return by_route[static_cast<u32>(route) - 1];
  }
};

/// The host's steady clock, as a node reads it.
struct HostClock {
  u64 offset;     ///< Added to the node's own clock to give the host's.
  u32 simulated;  ///< If set, `offset` is the time itself.

  RINGLET_DETAIL_INLINE u64 now() const {
#ifndef __CUDACC_RTC__
    if (simulated != 0) return offset;
#endif
    return node_nanoseconds() + offset;
  }
};

/// What a GPU's scheduler must know of the actor types that it was linked with.
struct CodeShape {
  u32 types;
  u32 tallies_offset;  ///< Where a block counts each type's messages, in its dynamic shared memory.
  u32 warp_team_bytes;  ///< The shared memory of each warp team.
  u32 warp_teams;       ///< How many warps of a block may run warp teams at once.
};

struct LeaseControl;

/// What a lease does. Only a move asks for the last two, which run no handler.
enum class LeaseWork : u32 {
  all,
  intake,   ///< It empties the lanes into the queues.
  transit,  ///< It empties the links, the egress queues and, after a hold, the held queue.
};

/// The parts of a node. Its own functions are those that need several parts: routing a message, and
/// counting one that was not handled.
struct Node {
  Queues queues;
  GroupTables groups;
  const BufferEntry* buffers;
  NodeCounters* counters;
  StopFlag* stop_flags;  ///< One for each block, so that no cache line is polled by all.
  u32 ingress_blocks;
  u32 revision;  ///< Counts the host's changes to this struct.
  LeaseWork work;
  RingBuffer egress_rings[egress_ring_count];
  LeaseControl* control;
  Links links;
  TimerTable timers;
  MonitorTable monitors;
  BodyRings bodies;
  Heap heap;
  Header dead_letter_receiver;
  HostClock clock;
  DedicatedBlocks dedicated;
  Meters meters;
  CodeShape code;

  RINGLET_DETAIL_INLINE bool has_deadlines() const {
    return timers.size != 0 || groups.expiring_count != 0;
  }

  RINGLET_DETAIL_INLINE u32 held_queue() const { return queues.of_channel(links.count()); }
  RINGLET_DETAIL_INLINE u32 queue_count() const { return held_queue() + (linked() ? 1 : 0); }
  /// Whether that queue's messages have yet to reach a shard or the host.
  RINGLET_DETAIL_INLINE bool is_transit_queue(u32 queue) const {
    const bool is_egress = queue >= queues.for_actors && queue < queues.local_destinations();
    return is_egress || (queue >= queues.of_channel(0) && (queue != held_queue() || !holds()));
  }
  RINGLET_DETAIL_INLINE u32 held_words() const {
    const u32 queue = held_queue();
    return linked() ? observe(queues.tails[queue].tail) - queues.consumers[queue].queue.head : 0;
  }

  RINGLET_DETAIL_INLINE bool linked() const { return can_link && links.nodes > 1; }
  RINGLET_DETAIL_INLINE bool runs_handlers() const { return !can_link || work == LeaseWork::all; }
  RINGLET_DETAIL_INLINE bool is_transit() const { return can_link && work == LeaseWork::transit; }
  RINGLET_DETAIL_INLINE bool holds() const { return can_link && links.most_held != 0; }
  /// Whether a new message for that receiver must wait in the held queue.
  RINGLET_DETAIL_INLINE bool holds(Header to) const {
    return holds() && links.homes[to.group()].is_held;
  }
  RINGLET_DETAIL_INLINE u32 self() const { return can_link ? links.self : 0; }
  /// This node's number among those of its process.
  RINGLET_DETAIL_INLINE u32 place() const { return can_link ? links.self - links.local.first : 0; }
  RINGLET_DETAIL_INLINE Home home_of(Header to) const {
    return read_table(links.homes[to.group()]).of(to.index());
  }

  /// Where the state of a Group's actor is, which must live on this node.
  RINGLET_DETAIL_INLINE u32 slot_of(Header actor) const {
    return linked() ? home_of(actor).slot : groups.entry_of(actor).position_of(actor);
  }

  RINGLET_DETAIL_INLINE u32 queue_to(u32 peer, u32 channel) const {
    return queues.of_channel(links.number(peer, channel));
  }

  RINGLET_DETAIL_INLINE u32 shard_of(Header to) const {
    return queues.shards.owner(read_table(groups[to.group()].spread), to.index());
  }

  /// Returns the queue for the engine's own new message to an actor on this node.
  RINGLET_DETAIL_INLINE u32 shard_or_held(Header to) const {
    return holds(to) ? held_queue() : shard_of(to);
  }

  /// Returns the queue for a receiver on this node: its shard's, or an egress ring's for a host
  /// port.
  RINGLET_DETAIL_INLINE u32 queue_here(Header to) const {
    // Both are worked out, since a branch would cost more.
    const u32 shard = shard_of(to);
    const u32 egress_ring = queues.for_actors + egress_ring_of(to.index());
    return to.group() == host_group ? egress_ring : shard;
  }

  /// Returns the queue for a message on a node that has links: a queue here, or that channel to the
  /// receiver's node. A `timed` message stays here, as it is always for the node that has its
  /// timer.
  RINGLET_DETAIL_INLINE u32 route(Header to, u32 channel) const {
    const u32 home = home_of(to).node;
    const u32 here = queue_here(to);
    return home == links.self || to.form() == Form::timed ? here : queue_to(home, channel);
  }

  /// Returns the node that a handler's message goes to, given its head word. An answer to a request
  /// goes to the node that has the request's timer.
  RINGLET_DETAIL_INLINE u32 node_for(Word head) const {
    const Header to = header_of(head);
    if (to.form() == Form::timed) return timers.home_of(TimerToken{head.payload}.record());
    if (to.form() != Form::broadcast) return home_of(to).node;
    return (head.payload & for_peer_bit) != 0 ? (head.payload >> 32) % max_nodes : links.self;
  }

  /// The destinations of a handler's sends are this node's queues, and then all the nodes. Among
  /// those, this node stands for its held queue.
  RINGLET_DETAIL_INLINE u32 destination_count() const {
    return queues.local_destinations() + (linked() ? links.nodes : 0);
  }

  RINGLET_DETAIL_INLINE u32 destination_of(Word head) const {
    const u32 home = linked() ? node_for(head) : self();
    if (holds(header_of(head))) [[unlikely]]
      return queues.local_destinations() + self();
    return home == self() ? queue_here(header_of(head)) : queues.local_destinations() + home;
  }

  /// Returns the queue for that destination, given the sender's channel.
  RINGLET_DETAIL_INLINE u32 queue_at(u32 destination, u32 channel) const {
    const u32 local = queues.local_destinations();
    if (!linked() || destination < local) return destination;
    return destination - local == links.self ? held_queue()
                                             : queue_to(destination - local, channel);
  }

  /// Returns the queue that the calling worker must use for that destination.
  RINGLET_DETAIL_INLINE u32 queue_at(u32 destination) const {
    const bool stays = !linked() || destination < queues.local_destinations();
    return stays ? destination : queue_at(destination, links.own_channel());
  }

  RINGLET_DETAIL_INLINE void count_dead(DeadLetterReason reason, u64 count = 1) const {
    add(counters->dead_letters[static_cast<u32>(reason)], count);
  }

  /// Adds one to a meter of the actor's type, if the address is or was in a user's group whose
  /// entry is still in the table.
  RINGLET_DETAIL_INLINE void count_for(Header actor, u64 TypeMeters::*meter) const {
    const GroupEntry entry = groups.entry_of(actor);
    if (entry.states == nullptr || entry.type >= system_actor_type) return;
    // An earlier group with that id had lower addresses. A stopped pool has no details left.
    const bool earlier = !actor.pooled() ? actor.index() < entry.first
                                         : entry.count != 0 &&
                                               number_in_pool(actor) <
                                                   number_in_pool(groups.details_of(actor).first) &&
                                               !groups.is_lookup(actor);
    if (!earlier) add(meters.types[entry.type].*meter, u64{1});
  }

  /// Records why some work was not done. `to` is the header of the message or signal concerned.
  RINGLET_DETAIL_COLD void note(Cause cause, Header to, u64 count = 1) const {
    counters->causes.count(CauseKey::of(cause, to), count);
    if (!is_loss(cause)) return;
    add(counters->losses, 1U);
    // Orders the count before this worker's part in any later wave of a phase, so that the read of
    // `losses` in `pass_marker` includes it.
    fence<Scope::node>();
  }

  RINGLET_DETAIL_INLINE bool knows_of_losses() const {
    return (observe(counters->losses) | observe(counters->losses_elsewhere)) != 0;
  }

  /// Counts messages that could not be sent.
  RINGLET_DETAIL_COLD void count_lost(Cause cause, Header to, u64 count = 1) const {
    note(cause, to, count);
    count_dead(DeadLetterReason::out_of_memory, count);
  }
};

}  // namespace ringlet::detail

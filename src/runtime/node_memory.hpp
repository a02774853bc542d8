#pragma once

#include <map>
#include <ringlet/detail/dispatch/phase_actor.hpp>
#include <unordered_map>
#include <vector>

#include "backend/backend.hpp"
#include "runtime/allocation_set.hpp"
#include "runtime/metrics/metered_type.hpp"
#include "runtime/nodes/rank.hpp"

namespace ringlet::detail {

/// The host's copy of a node's queues when they are all empty. It has everything but the slots and
/// the cells of the free list.
struct EmptyQueues {
  /// `limit` is that of the credit; see arena.hpp.
  EmptyQueues(const Node& node, u32 limit);
  /// `used_pages` is how many the node's present queues have ever used.
  void upload(NodeBackend& backend, const Node& node, u32 used_pages) const;

  std::vector<QueueTail> tails;
  std::vector<ConsumerState> consumers;
  Memory links;  ///< The PageLinks.
  ArenaCounters credit;
  FreeCounters pages;
};

/// Owns the memory that a Node points to, and is the host's way to change its tables. It starts as
/// an empty node.
class NodeMemory {
 public:
  /// It keeps references to `backend` and `options`. The first `host_nodes` nodes are the proxies
  /// of any whose rank has no host.
  NodeMemory(NodeBackend& backend, const Options& options, const NodeLinks& node_links,
             u32 host_nodes);

  const Node& node() const { return node_; }
  NodeBackend& backend() const { return backend_; }
  const Options& options() const { return options_; }
  /// Whether its rank has a host, with lanes to it and egress rings from it.
  bool has_host() const { return node_.egress_rings[0].cursors != nullptr; }
  std::size_t bytes() const;
  /// Tries to give the queues room for that many words, and returns the new limit of their credit.
  u32 grow_queues(u32 words) const;
  /// How many more records of timers a move or a restore has given it than it had made itself.
  std::int64_t timers_gained() const { return timers_gained_; }
  const MeteredTypes& metered_types() const { return metered_types_; }

  // Call these only between leases.

  /// Sets the entries of `ids` group ids from `first_id` on.
  void set_group(u32 first_id, u32 ids, const GroupEntry& entry, GroupDetails* details);
  /// Adds a group whose actors expire to the list that is swept. Null `details` removes it.
  void set_expiring(u32 first_id, GroupDetails* details);
  void set_homes(u32 first_id, u32 ids, const Homes& homes);
  /// Returns the spread that `set_group` last gave that address's group.
  Spread spread_of(Header address) const;
  /// Chooses how a new group is spread over the shards, going on from the shard where the last
  /// group ended. `here` of its `positions` are on this node. A move keeps the spread.
  Spread next_spread(Header first, u32 position_mask, u32 here, u32 positions,
                     std::size_t state_size);
  PhaseState* flush_state() const { return flush_; }

  void set_buffer(u32 place, const BufferEntry& entry);
  /// See `Links::most_held`.
  void set_most_held(u32 words) { revised().links.most_held = words; }
  void note_stamps() { revised().queues.has_stamps = 1; }
  void set_dedicated_actor(u32 number, DedicatedActor dedicated);
  void set_dead_letter_receiver(Header to) { revised().dead_letter_receiver = to; }
  void set_timer_homes(std::span<const u16> homes);
  /// Makes the node record its samples in `room`. An empty span ends the trace.
  void set_trace(std::span<Sample> room, u32 sample_every);
  /// Grows the scratch space for a reload. It also changes the node's revision, so that fallback
  /// launches with the old code no longer run.
  void prepare_for_code(u32 largest_message);

  // Each of these allocates on its first call, which must be between leases too.
  void provide_meters(u32 type_number, const ActorType& type);
  void provide_timers();
  void provide_monitors();
  /// `outbound` is from `Rank::open_bodies`.
  void provide_bodies(BodyRing outbound);

 private:
  Node& revised() {
    ++node_.revision;
    return node_;
  }

  void build_queues(const NodeShape& shape);
  void build_heap();
  void build_system_actors();

  NodeBackend& backend_;
  const Options& options_;
  AllocationSet owned_;
  GrowingArrays slots_;
  std::size_t least_slot_bytes_ = 0;
  Node node_{};
  GroupEntry* groups_ = nullptr;
  GroupDetails** details_ = nullptr;
  GroupDetails** expiring_groups_ = nullptr;
  std::map<u32, GroupDetails*> expiring_;  ///< By their first ids.
  Homes* homes_ = nullptr;
  BufferEntry* buffers_ = nullptr;
  PhaseState* flush_ = nullptr;
  u16* timer_homes_ = nullptr;
  std::atomic<std::int64_t> timers_gained_ = 0;
  std::unordered_map<u32, Spread> spreads_;  ///< By a group's first id.
  u32 next_shard_ = 0;
  MeteredTypes metered_types_;
  u32 type_meters_ = 0;
};

}  // namespace ringlet::detail

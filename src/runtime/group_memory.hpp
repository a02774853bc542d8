// Allocating and initialising the node memory of a group, a pool, a keyed group, a topic or a
// phase.
#pragma once

#include <ringlet/detail/host/group_plan.hpp>

#include "runtime/addresses.hpp"
#include "runtime/containers/state_transfer.hpp"
#include "runtime/nodes/distribution.hpp"
#include "runtime/nodes/node_set.hpp"

namespace ringlet::detail {

/// The size of each event in the queue of an actor of that type. Zero if it has no timeline.
u32 event_bytes_of(const ActorType& type);
/// Describes an EventQueue as a container of events of that size.
ContainerLayout event_queue_layout(u32 event_bytes);

/// The part of a group that is on one node.
struct GroupPart {
  AllocationSet allocations;
  std::byte* states = nullptr;
  u32 slots = 0;                         ///< If the group grows, not all of these have memory.
  GroupDetails details{};                ///< The host's copy, as it was when the group was made.
  GroupDetails* node_details = nullptr;  ///< The node's live copy. Null if the type needs none.
  Homes homes{};
  Memory home_table{};  ///< What `homes` points to.
  /// These come last, since they read the other memory when they are destroyed. They may be null.
  std::unique_ptr<OwnedContainers> containers{};
  std::unique_ptr<OwnedContainers> events{};
};

/// One group's addresses and its memory on every node. Making it does not tell the nodes of the
/// group: Groups does that.
struct GroupMemory {
  std::shared_ptr<AddressRange> addresses;  ///< Shared with its replacement in a move.
  std::shared_ptr<const Distribution> distribution;
  GroupKind kind = GroupKind::spawned;
  u32 position_mask = ~0U;
  u32 capacity = 0;  ///< A keyed group's capacity on each node, or a topic's room for subscribers.
  std::vector<GroupPart> parts{};
  /// These three are as in GroupPlan.
  bool grows = false;
  u32 seed = 0;
  u32 ordinal = 0;
  ContainerLayout containers{};              ///< Of its states, or of a topic's parts.
  std::vector<GeneratorPlace> generators{};  ///< The `Random` fields of its states.

  Header first() const { return addresses->first(); }
  u32 positions() const { return distribution->positions(); }
  /// Returns the table of homes, with pointers that the host can read.
  Homes homes() const { return distribution->homes(first(), position_mask); }

  /// The node of a topic or a phase.
  u32 builtin_home() const { return distribution->node_of(0); }
  /// Reads a topic's TopicTable or a phase's PhaseState.
  template <class State>
  State read_builtin(NodeSet& node_set) const {
    const u32 home = builtin_home();
    return fetch_one(node_set[home].backend(), reinterpret_cast<const State*>(parts[home].states));
  }

  /// Returns the plan with the limit of its kind in place of `unlimited`.
  static GroupPlan bounded(GroupPlan plan);
  /// Throws InvalidArgument for a plan past the limits.
  static void check(const GroupPlan& plan);
  /// Checks the plan, and returns how many positions a new group has on that many nodes.
  static u32 positions_for(const GroupPlan& plan, u32 nodes);
  /// For a restored group, `at` is its first address.
  static std::shared_ptr<AddressRange> addresses_for(GroupKind kind, u32 positions,
                                                     std::optional<Header> at = {});

  /// What a group that is restored or moved must have room for.
  struct Contents {
    std::vector<u32> living;  ///< A keyed group's actors on each node.
    bool has_restart_states;
    Bytes initial_contents;  ///< The plan's `initial` is flat, and these are its contents.
  };

  /// With `contents`, a spawned group's states are left for the caller to fill.
  static GroupMemory for_actors(NodeSet& node_set, const GroupPlan& plan, Distribution distribution,
                                std::shared_ptr<AddressRange> addresses,
                                const std::optional<Contents>& contents = {});
  /// Makes the addresses and empty parts of one of the engine's own actors, which lives on `home`.
  static GroupMemory for_builtin(NodeSet& node_set, u32 home, u32 positions,
                                 std::optional<Header> at);
  static GroupMemory for_topic(NodeSet& node_set, u32 home, std::size_t subscribers,
                               u32 message_size, std::optional<Header> at = {});
  static GroupMemory for_phase(NodeSet& node_set, u32 home, std::span<const GroupId> groups,
                               std::optional<Header> at = {});

  /// Records how many addresses a pool or a keyed group has used, so that a later one may have the
  /// rest. Call it once no handler can spawn into the group.
  void record_used_addresses(NodeSet& node_set) const;
  /// Returns the highest number of any address that a pool or a keyed group has given out.
  u64 highest_number(NodeSet& node_set) const;
  /// Returns a bound on the positions that have had an actor. Call it between leases.
  u32 used_positions(NodeSet& node_set) const;
  void set_constants(NodeSet& node_set, u32 node, Bytes constants) const;
};

}  // namespace ringlet::detail

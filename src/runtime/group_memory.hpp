#pragma once

#include <ringlet/detail/host/group_plan.hpp>

#include "runtime/addresses.hpp"
#include "runtime/nodes/distribution.hpp"
#include "runtime/nodes/node_set.hpp"

namespace ringlet::detail {

/// What one node has of a group.
struct GroupPart {
  AllocationSet allocations;
  std::byte* states = nullptr;
  u32 slots = 0;
  GroupDetails details{};                ///< As it was at the start.
  GroupDetails* node_details = nullptr;  ///< Null if the type needs none.
  Homes homes{};
  Memory home_table{};  ///< What `homes` points to.
};

/// One group's addresses and its memory on every node, filled in and not yet known to the nodes.
struct GroupMemory {
  std::shared_ptr<AddressRange> addresses;  ///< Shared with what replaces this in a move.
  std::shared_ptr<const Distribution> distribution;
  GroupKind kind = GroupKind::spawned;
  u32 position_mask = ~0U;
  u32 capacity = 0;  ///< That a keyed group was made with for each node, or a topic.
  std::vector<GroupPart> parts{};

  Header first() const { return addresses->first(); }
  u32 positions() const { return distribution->positions(); }
  /// For the host to read.
  Homes homes() const { return distribution->homes(first(), position_mask); }

  /// Throws InvalidArgument for a plan past the limits.
  static void check(const GroupPlan& plan);
  /// Of a new group that is spread over that many nodes. It checks the plan.
  static u32 positions_for(const GroupPlan& plan, u32 nodes);
  /// `at` is a restored one's first address.
  static std::shared_ptr<AddressRange> addresses_for(GroupKind kind, u32 positions,
                                                     std::optional<Header> at = {});

  /// `living` has, for a keyed group that is not new, the slots in use on each node.
  static GroupMemory for_actors(NodeSet& node_set, const GroupPlan& plan, Distribution distribution,
                                std::shared_ptr<AddressRange> addresses,
                                std::span<const u32> living = {});
  static GroupMemory for_topic(NodeSet& node_set, std::size_t subscribers, u32 message_size,
                               std::optional<Header> at = {});
  static GroupMemory for_phase(NodeSet& node_set, std::span<const GroupId> groups,
                               std::optional<Header> at = {});

  /// Call it once no handler can spawn into it, so that a later pool may have the addresses left.
  void settle_addresses(NodeSet& node_set) const;
  /// Of any address that a pool or a keyed group has given out.
  u64 highest_number(NodeSet& node_set) const;
};

/// From an array with `size` bytes for each position, or for only the first ones, to each node's
/// slots.
std::vector<std::vector<std::byte>> deal_out(const Distribution& distribution, Bytes whole,
                                             std::size_t size);

/// Makes those the things that the list holds, besides all but the first `used` fresh ones.
void refill(NodeBackend& backend, const FreeList& list, std::size_t used,
            std::span<const u64> returned);
/// How many fresh things it has given out.
u32 ever_used(NodeBackend& backend, const FreeList& list);

}  // namespace ringlet::detail

#pragma once

#include <ringlet/detail/group_plan.hpp>

#include "runtime/addresses.hpp"
#include "runtime/holdings.hpp"

namespace ringlet::detail {

/// One group's addresses and node memory, filled in and not yet known to the node.
struct GroupMemory {
  AddressRange addresses;
  Holdings holdings;
  std::byte* states = nullptr;
  u32 positions = 0;
  u32 position_mask = ~0U;
  u32 subscribers = 0;                   ///< That a topic was made for.
  GroupDetails details{};                ///< As it was at the start.
  GroupDetails* node_details = nullptr;  ///< Null if the type needs none.

  /// Throws InvalidArgument for a plan past the limits. `at` is a restored one's first address.
  static GroupMemory for_actors(NodeBackend& backend, const GroupPlan& plan,
                                std::optional<Header> at = {});
  static GroupMemory for_topic(NodeBackend& backend, std::size_t subscribers, u32 message_size,
                               std::optional<Header> at = {});
  static GroupMemory for_phase(NodeBackend& backend, std::span<const GroupId> groups,
                               std::optional<Header> at = {});

  /// Call it once no handler can spawn into it, so that a later pool may have the addresses left.
  void settle_addresses(NodeBackend& backend);
};

}  // namespace ringlet::detail

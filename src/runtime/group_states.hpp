// Copying a group's states, each of `size` bytes, from its nodes to the host. Call these between
// leases.
#pragma once

#include "runtime/group_memory.hpp"

namespace ringlet::detail {

/// Fills `states` with the states from the position `first` on.
void read_states(NodeSet& node_set, const GroupMemory& memory, std::size_t size, u32 first,
                 std::span<std::byte> states);

/// Returns the states of the living actors of a pool or a keyed group.
std::vector<std::byte> read_living_states(NodeSet& node_set, const GroupMemory& memory,
                                          std::size_t size);

}  // namespace ringlet::detail

// A group's states, each of `size` bytes, gathered from its nodes between leases.
#pragma once

#include "runtime/group_memory.hpp"

namespace ringlet::detail {

/// Those from the position `first` on.
void read_states(NodeSet& node_set, const GroupMemory& memory, std::size_t size, u32 first,
                 std::span<std::byte> states);

/// Of a pool or a keyed group.
std::vector<std::byte> read_living_states(NodeSet& node_set, const GroupMemory& memory,
                                          std::size_t size);

}  // namespace ringlet::detail

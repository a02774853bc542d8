// Copying a group's states between the host and the nodes, with their containers.
#pragma once

#include "runtime/group_memory.hpp"

namespace ringlet::detail {

/// Gives every node the state that a new or restarted actor starts from.
void put_initial_state(NodeSet& node_set, const GroupMemory& memory, Bytes state,
                       const GatherElements& gather);
/// Fills a new spawned group. `initial` has one of the host's states for all, or one for each.
void put_spawned_states(NodeSet& node_set, const GroupMemory& memory, Bytes initial);

// Call these while the group's nodes are held.

/// Reads a spawned group's states from the position `first` on. They must have no containers.
void read_states(NodeSet& node_set, const GroupMemory& memory, u32 first,
                 std::span<std::byte> states);

struct FlatStatesRead {
  FlatStates flat;
  std::vector<std::byte> keys{};

  RINGLET_FIELDS(flat, keys);
};

/// Reads `count` states of a spawned group from the position `first` on.
FlatStatesRead read_flat_states(NodeSet& node_set, const GroupMemory& memory, u32 first, u32 count);
/// Reads the living actors of a pool or a keyed group.
FlatStatesRead read_living_states(NodeSet& node_set, const GroupMemory& memory);

}  // namespace ringlet::detail

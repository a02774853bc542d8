// Moving actors between nodes. At a safe point, the groups that change are taken out and rebuilt,
// and every message in a queue or a link is put straight into its receiver's queue, older ones
// first. Lanes hold messages that have not been routed, so senders notice nothing.
#pragma once

#include "runtime/groups.hpp"

namespace ringlet::detail {

// Any thread may call these. If one throws, nothing has changed, unless a backend has failed.

/// Gives how long the actors stood still.
Duration move_actors(NodeParts parts, Groups& groups, GroupId range, const PlacementRule& rule);
Duration drain_node(NodeParts parts, Groups& groups, u32 node);

/// Under a Hold: a move of no actor, which puts every message into its receiver's queue.
void empty_links(NodeParts parts, Groups& groups);

}  // namespace ringlet::detail

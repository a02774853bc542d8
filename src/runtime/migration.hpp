// Moving actors between nodes.
//
// The calling thread does a whole move at one safe point, under `Groups::exclude_changes` and a
// Hold. It uses the parts of a checkpoint and a restore, in two stages:
// 1. It rebuilds the groups that change in new memory, and drafts new queues on the host. Every
//    message in a queue or a link goes straight into its receiver's queue, older ones first. If
//    anything is refused here, nothing has changed.
// 2. It resets the links, uploads the queues, the monitors and the timers, and swaps in the new
//    groups. A failure here is a DeviceFault, since no lease may see a half-done move.
//
// No message is ever forwarded from an old home, which would let a newer one overtake it.
// tests/spin/migration.pml checks the order. The races:
// - Host threads go on sending. If they have a lane to each of several nodes, a message in a lane
//   has been routed by the old homes. So sends to the moving groups wait, and the nodes first take
//   all that the lanes held. In a paused system, they do so in leases that run no handler.
// - A phase or a flush may have a wave under way. The wave is dropped, and started again.
#pragma once

#include "runtime/groups.hpp"

namespace ringlet::detail {

// Any thread may call these. If one throws, nothing has changed, unless a backend has failed.

/// Both return how long the actors were stopped.
Duration move_actors(NodeParts parts, Groups& groups, GroupId range, const PlacementRule& rule);
Duration drain_node(NodeParts parts, Groups& groups, u32 node);

}  // namespace ringlet::detail

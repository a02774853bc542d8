// A move during which all other groups go on running. Each numbered step stops the nodes briefly.
//
// 1. The nodes start to put every new message for the moving groups into their held queues
//    (node.hpp). The groups handle what was already on its way, and a flush shows when they have.
// 2. No message can reach the groups now, so their memory is copied while the others run.
// 3. The copies take the groups' place. Leases without handlers then send the held messages to the
//    new homes, and empty the links and the egress queues. So whatever was sent before this step
//    has reached its receiver's queue before an actor can send from a new home.
//
// The races:
// - Other actors flood the moving groups. A node stops once its held queue is long. If that happens
//   before the flush has ended, the held messages go to the old homes, and a stopped move follows.
// - A phase cannot see held messages. So one with a moving group starts afresh until they have been
//   released, and once more after that.
#pragma once

#include "runtime/moves/moved_groups.hpp"

namespace ringlet::detail {

/// Whether `move_live` may be tried. It needs queues that can grow, and nodes that run.
bool can_move_live(NodeParts parts, std::span<const Move> moves);

/// Call it under a Hold of all nodes, which are held again when it returns. Returns false if it has
/// changed nothing, and a stopped move must be made instead.
///
/// If a handler outlasts `Options::pause_timeout` while messages are held, it calls `time_out()`
/// within a handler for the Timeout. It then waits for as long as it takes to undo the hold.
bool move_live(NodeParts parts, MovedGroups& moved, const std::function<void()>& time_out);

}  // namespace ringlet::detail

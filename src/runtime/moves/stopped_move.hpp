// A move at one safe point, for a system that is paused or whose queues cannot grow.
//
// It uses the parts of a checkpoint and a restore, in two stages:
// 1. It copies the groups, and drafts new queues on the host. Every message in a queue or a link
//    goes straight into its receiver's queue, older ones first. If anything is refused here,
//    nothing has changed.
// 2. It resets the links, uploads the queues, and swaps in the new groups.
//
// A phase or a flush may have a wave under way. The wave is dropped, and started again.
#pragma once

#include "runtime/moves/moved_groups.hpp"

namespace ringlet::detail {

/// Call it under a Hold of all nodes, while an AllSendersWait lives.
void move_stopped(NodeParts parts, MovedGroups& moved);

}  // namespace ringlet::detail

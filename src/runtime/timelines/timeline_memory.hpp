// A timeline's memory on the nodes: its state, its calendars, and the wakeups of its groups'
// actors.
#pragma once

#include "runtime/groups.hpp"
#include "runtime/timelines/timeline_port.hpp"

namespace ringlet::detail {

/// Gives each part of `timeline` its state, at rest at `start`.
void allocate_timeline(NodeSet& node_set, GroupMemory& timeline, Header port,
                       const StoredTimeline& start);

/// Points the groups at the timeline, and fits the calendars to their events. Call it while that
/// node is held.
void attach_groups(NodeMemory& node, const GroupMemory& timeline,
                   std::span<const Groups::Record* const> groups);

/// Replaces all the timeline's wakeups on that node, which must be held, with new ones for the
/// actors that have events there. Each is due at `now`, and the next window corrects it.
void rebuild_wakeups(NodeMemory& node, const GroupMemory& timeline,
                     std::span<const Groups::Record* const> groups, u64 now);

/// Gives each source the highest watermark that any node has for it, and raises `least_end` past
/// the last event.
void read_progress(NodeSet& node_set, const GroupMemory& timeline, StoredTimeline& stored);

}  // namespace ringlet::detail

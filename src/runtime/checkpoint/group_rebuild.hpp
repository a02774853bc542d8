// Making a group's memory on the nodes from its shares, for a restore or a move. It is the reverse
// of ShareCopy.
//
// The shares are taken one at a time, and each actor is copied to its new home. Then each node's
// free lists and buckets are made from the lives that it has been given. So the caller never holds
// more than one share or one node's lives.
#pragma once

#include "runtime/checkpoint/image.hpp"
#include "runtime/checkpoint/tables.hpp"
#include "runtime/group_memory.hpp"

namespace ringlet::detail {

/// Returns the plan that recreates a stored group, whose `initial` must be in the layout of `type`.
/// The plan refers to both arguments.
GroupPlan plan_for(const StoredGroup& group, const ActorType& type);

struct RebuildSource {
  const StoredGroup& group;
  const ActorType& type;
  /// Visits the shares. It may be called twice.
  std::function<void(const ShareVisitor&)> for_each_share;
  /// Converts a share's states to the layout of `type`.
  std::function<StoredStates(const StoredStates&)> convert;
  const std::unordered_map<u64, Link>& timers;   ///< From `AllTimers::lists`.
  std::span<const StoredMonitor> more_monitors;  ///< Besides those in the shares.
  u64 cut;  ///< The time to which the stored times are relative.
  /// Does what `convert` does, for a share's event queues.
  std::function<StoredStates(const StoredStates&)> convert_events;
};

/// A group that the nodes do not know of yet, and whose actors have no monitors.
struct RebuiltGroup {
  struct PendingMonitor {
    Home actor;
    Header watcher;
    u32 count;
  };

  GroupMemory memory;
  std::vector<PendingMonitor> monitors;

  /// Gives the actors their monitors, whose records it takes from the draft.
  void add_monitors(NodeSet& node_set, MonitorDraft& draft) const;
};

RebuiltGroup rebuild(NodeSet& node_set, const RebuildSource& source,
                     const Distribution& distribution, std::shared_ptr<AddressRange> addresses);

}  // namespace ringlet::detail

#pragma once

#include <atomic>
#include <ringlet/detail/host/group_plan.hpp>

#include "runtime/nodes/distribution.hpp"

namespace ringlet::detail {

/// What the placement of a group depends on, besides its size.
struct GroupForm {
  GroupKind kind;
  bool grows;
};

/// Tracks which nodes are open, that is, not drained, and places groups on them. The caller does
/// the locking: `set` and `reopen` need exclusive access, while placements may run concurrently.
class Membership {
 public:
  explicit Membership(u32 nodes);

  const OpenNodes& nodes() const { return nodes_; }

  // These throw InvalidArgument if the rule does not suit the kind of group, or names a node that
  // is not open.

  Distribution place_new(GroupForm form, const PlacementRule& rule, u32 positions);
  /// Places a group that is being moved or restored, on the open nodes below `end`.
  Distribution place_again(GroupForm form, const PlacementRule& rule, u32 positions,
                           u32 end = max_nodes);

  /// Chooses the node for a topic or a phase. The open nodes take turns.
  u32 next_for_builtin() { return nodes_.open[builtin_turn_++ % nodes_.open.size()]; }

  /// Returns the open nodes other than `node`. Throws InvalidArgument if there is no such node, or
  /// if no other is open.
  OpenNodes without(u32 node) const;
  void set(OpenNodes nodes) { nodes_ = std::move(nodes); }
  void reopen(u32 node);

 private:
  Distribution place(GroupForm form, const PlacementRule& rule, u32 positions, u32 end);
  void check(u32 node) const;

  OpenNodes nodes_;
  std::atomic<u32> turn_ = 0;
  std::atomic<u32> builtin_turn_ = 0;
};

}  // namespace ringlet::detail

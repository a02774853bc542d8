#pragma once

#include <atomic>
#include <ringlet/detail/host/group_plan.hpp>

#include "runtime/nodes/distribution.hpp"

namespace ringlet::detail {

/// The nodes that are not drained, and how placements fall on them. Its user locks it: against
/// all others to change it, and against those to place.
class Membership {
 public:
  explicit Membership(u32 nodes);

  const OpenNodes& nodes() const { return nodes_; }

  // These throw InvalidArgument if the rule does not suit the kind, or names a node that is not
  // open.

  Distribution place_new(GroupKind kind, const PlacementRule& rule, u32 positions);
  /// For a group that has been in use, on the nodes below `end`.
  Distribution place_again(GroupKind kind, const PlacementRule& rule, u32 positions,
                           u32 end = max_nodes);

  /// Throws InvalidArgument if there is no such node, or no other.
  OpenNodes without(u32 node) const;
  void set(OpenNodes nodes) { nodes_ = std::move(nodes); }
  void reopen(u32 node);

 private:
  Distribution place(GroupKind kind, const PlacementRule& rule, u32 positions, u32 end);
  void check(u32 node) const;

  OpenNodes nodes_;
  std::atomic<u32> turn_ = 0;
};

}  // namespace ringlet::detail

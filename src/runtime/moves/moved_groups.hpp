// Copying the groups of one move to their new homes, and putting the copies in their place.
//
// A group is copied whole, since its slots are packed on each node. Its states go from node to
// node. Only the engine's records of actors with a lifecycle pass through the host.
#pragma once

#include "runtime/checkpoint/group_rebuild.hpp"
#include "runtime/checkpoint/share_copy.hpp"

namespace ringlet::detail {

struct Move {
  const Groups::Record* record;
  Distribution distribution;
};

/// Its calls come in their order here, under one Hold, and none of the groups' actors may run from
/// `look` on. Only `commit` changes what the nodes run on. The old memory is freed with this
/// object.
class MovedGroups {
 public:
  MovedGroups(NodeParts parts, Groups& groups, std::span<const Move> moves)
      : parts_(parts), groups_(groups), moves_(moves) {}

  std::span<const Move> moves() const { return moves_; }
  const Groups& groups() const { return groups_; }

  /// Copies the little that other actors may change. All nodes must be held.
  void look();
  /// Fills the groups' new memory. The nodes may run meanwhile.
  void copy();
  /// Does all else that can be refused. All nodes must be held from now on.
  void prepare();
  /// Gives a receiver's group as it will be, or null.
  const Groups::Record* find(Header to) const;
  bool has(Header to) const { return moved_.contains(first_id_of(to)); }
  void commit();

 private:
  struct Moving {
    StoredGroup group;
    std::vector<ShareCopy> shares;
    RebuiltGroup built{};
  };

  bool has_timers() const;
  void copy(const Move& move, Moving& moving) const;

  NodeParts parts_;
  Groups& groups_;
  std::span<const Move> moves_;
  std::vector<Moving> moving_;  ///< One for each move.
  /// These two are empty unless a group needs them.
  std::vector<Blob> monitors_;
  std::optional<TimerCopy> timers_;
  std::optional<MonitorDraft> monitor_draft_;
  std::map<u32, Groups::Record> moved_;  ///< By their first group id.
  std::vector<Groups::Record> replaced_;
};

/// Runs the part of a move that no lease may see half done. If it throws, so does this, after
/// ending the system with a fault.
void do_or_fail(Leases& leases, const std::function<void()>& work);

}  // namespace ringlet::detail

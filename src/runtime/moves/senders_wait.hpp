#pragma once

#include "runtime/moves/moved_groups.hpp"

namespace ringlet::detail {

/// While it lives, no host sends anything to the groups that are moving, and none flushes.
class AllSendersWait {
 public:
  /// Also waits until the nodes have taken what the lanes hold, unless the system is paused.
  AllSendersWait(const Hosts& hosts, const std::vector<Move>& moves);
  ~AllSendersWait();
  AllSendersWait(const AllSendersWait&) = delete;
  AllSendersWait& operator=(const AllSendersWait&) = delete;

  bool have_lanes_been_taken() const;

 private:
  void release() const;

  const Hosts& hosts_;
};

/// Moves what the lanes of a paused system hold for those groups into its queues. Call it while
/// all nodes are held, and an AllSendersWait lives.
void take_in_lanes(NodeParts parts);

}  // namespace ringlet::detail

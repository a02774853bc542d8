// Moving actors between nodes.
//
// No message is ever forwarded from an old home, which would let a newer one overtake it. Instead
// every message for a moving group is brought to rest, and goes to the new home before any handler
// can send another. tests/spin/migration.pml checks the order. There are two ways to do that:
// - A live move holds those messages on their senders' nodes while all other groups run
//   (live_move.hpp). It needs handlers that run, and queues that can grow.
// - Otherwise a stopped move rewrites all queues on the host, at one safe point (stopped_move.hpp).
//
// Both copy the states from node to node (moved_groups.hpp). Both first make the hosts' sends to
// those groups wait, since a message in a lane has been routed by the old homes (senders_wait.hpp).
//
// A move runs on a thread of its own, so that it can outlast a caller that has timed out. Held
// messages can be released only once every handler has returned.
#pragma once

#include <future>

#include "runtime/buffers.hpp"
#include "runtime/moves/moved_groups.hpp"
#include "runtime/timelines/timelines.hpp"

namespace ringlet::detail {

/// Any thread may call it. If a call throws, nothing has changed, unless a backend has failed.
class Mover {
 public:
  Mover(NodeParts parts, Groups& groups, Timelines& timelines, const Buffers& buffers)
      : parts_(parts), groups_(groups), timelines_(timelines), buffers_(buffers) {}

  /// Both return how long the moved actors were stopped.
  Duration move(GroupId range, const PlacementRule& rule);
  Duration drain(u32 node);

 private:
  /// Narrows the `open` nodes to those that can use the same buffers as `drained`.
  OpenNodes with_buffers_of(u32 drained, OpenNodes open) const;
  /// Call it under `Groups::exclude_changes`.
  Duration migrate(std::vector<Move> moves);
  Duration run(const std::vector<Move>& moves, const std::function<void()>& time_out);

  NodeParts parts_;
  Groups& groups_;
  Timelines& timelines_;
  const Buffers& buffers_;
  std::future<void> last_;  ///< It is ready once the last move's thread has ended.
};

}  // namespace ringlet::detail

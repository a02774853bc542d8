// The messages in flight, out of a node between leases and into one that has never run.
#pragma once

#include "runtime/checkpoint/image.hpp"
#include "runtime/groups.hpp"

namespace ringlet::detail {

/// From the queues and the lanes. The outlets must have been drained.
Blob save_messages(NodeParts node);

/// Reads StoredMessages.
void for_each_message(const Blob& messages, const std::function<void(StoredMessage&)>& visit);

/// A copy on the host of an unused node's queues and bodies, filled as a worker would fill them.
class QueueDraft {
 public:
  /// The node has its groups already.
  explicit QueueDraft(NodeParts node);

  /// Throws CheckpointError if the options leave no room.
  void add(const StoredMessage& message);
  void upload() const;

 private:
  struct BodyDraft {
    Memory units;
    BodyCursors cursors{1, 0, 0};
  };

  void add_broadcast(const StoredMessage& message);
  void post(Header header, u64 token, Bytes bytes);
  PackedHead place(PackedHead head, Bytes body);

  NodeParts node_;
  Node draft_;
  std::vector<GroupEntry> groups_;
  std::vector<QueueTail> tails_;
  std::vector<PageLinks> links_;
  std::vector<ArenaCounters> credit_;
  std::vector<FreeCounters> pages_;
  Memory words_;
  std::array<BodyDraft, 3> bodies_;
};

}  // namespace ringlet::detail

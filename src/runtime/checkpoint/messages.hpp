// The messages in flight, out of the nodes between leases, and into queues that start afresh.
#pragma once

#include <deque>

#include "runtime/checkpoint/image.hpp"
#include "runtime/groups.hpp"

namespace ringlet::detail {

/// A message as the engine queues it.
struct QueuedMessage {
  u64 header;
  u64 token;
  /// A broadcast is for runs of 2^`run_shift` actors, one run in each `shards`.
  u32 run_shift;
  u32 shards;
  Blob bytes;
  Blob body;  ///< Of a packed message that is too long for slots.
};

/// As the node of a message: it is still in a lane.
inline constexpr u32 any_node = ~0U;

/// Calls `visit(message, node)` for all that is in queues and links, and with `lanes` for what is
/// in those. Messages for one receiver come in the order of their handling. `node` is the one that
/// it has been routed to, and a broadcast is only for the actors there. The egress rings must have
/// been drained.
void for_each_in_flight(NodeParts parts, bool lanes,
                        const std::function<void(QueuedMessage&, u32)>& visit);

/// Calls `visit(index)` for each that it names.
void for_each_receiver(const QueuedMessage& broadcast, const std::function<void(u32)>& visit);

/// Calls `visit` with messages that stand for that one, and that are for all the receivers they
/// name.
void without_absentees(const QueuedMessage& message, u32 node, const Homes& homes,
                       const std::function<void(const QueuedMessage&)>& visit);

/// Whether it is part of a phase's wave, which would rather start again than be saved.
bool is_part_of_wave(Header header);

/// A copy on the host of every node's queues and bodies, empty at first and then filled as a worker
/// would fill them. What adds to it throws OutOfMemory if the options leave no room.
class QueueDraft {
 public:
  /// `find` gives the receiver's group as it will be, or null.
  QueueDraft(NodeParts parts, std::function<const Groups::Record*(Header)> find);
  ~QueueDraft();
  QueueDraft(const QueueDraft&) = delete;
  QueueDraft& operator=(const QueueDraft&) = delete;

  void add(const QueuedMessage& message);
  /// A broadcast that was routed to that node, for a group that stays as it is.
  void keep(const QueuedMessage& broadcast, u32 node);
  /// Throws if a node would be fuller than it is, and leave its handlers little room to send.
  void check_headroom() const;
  /// In place of all that the nodes' queues and bodies hold.
  void upload();

 private:
  struct BodyDraft {
    Memory units;
    BodyCursors cursors{1, 0, 0};
  };

  struct NodeDraft {
    NodeDraft(const Node& live, const Options& options);

    Node node;
    EmptyQueues queues;
    Memory words;
    BodyDraft within;
    BodyDraft outbound;
  };

  Homes homes_of(Header to) const;
  Spread spread_of(Header to, u32 node) const;
  void add_broadcast(const QueuedMessage& message, const Homes& homes);
  void split(const QueuedMessage& message, u32 node, Span indices);
  void post(u32 node, Header header, u64 token, Bytes bytes);
  PackedHead place(u32 node, bool leaves_node, Bytes body);
  void upload(u32 node);

  NodeParts parts_;
  std::function<const Groups::Record*(Header)> find_;
  std::deque<NodeDraft> drafts_;
  std::vector<u32> borrowed_;  ///< Bodies in the host's own ring, which is in use.
};

}  // namespace ringlet::detail

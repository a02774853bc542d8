// Taking the messages in flight out of the nodes, and putting messages back, both between leases.
//
// `for_each_in_nodes` and `for_each_in_lanes` read them in the order of their handling. A
// QueueDraft builds new queues on the host, and uploads them over the old ones. A cut uses the
// first, a restore the second, and a move both.
#pragma once

#include <deque>

#include "runtime/checkpoint/image.hpp"
#include "runtime/groups.hpp"

namespace ringlet::detail {

/// A message as the engine queues it.
struct QueuedMessage {
  u64 header;
  u64 token;
  /// A broadcast is for runs of 2^`run_shift` actors, one run in every `shards`. Its range ends at
  /// the index in `token`.
  u32 run_shift;
  u32 shards;
  Blob bytes;
  Blob body;  ///< The MessagePack of a packed message that is too long for slots.
};

/// Stands for the node of a message that is still in a lane, and that is for actors on any nodes.
inline constexpr u32 any_node = ~0U;

/// It is given a message, and the node to which that has been routed. A broadcast is only for the
/// actors on that node.
using MessageVisitor = std::function<void(QueuedMessage&, u32)>;

/// Visits the messages in the queues and links. Those for one receiver come in the order of their
/// handling. The egress rings must have been drained.
void for_each_in_nodes(NodeParts parts, const MessageVisitor& visit);
/// Visits the messages in the lanes, which are handled after those.
void for_each_in_lanes(NodeParts parts, const std::function<Homes(Header)>& homes_of,
                       const MessageVisitor& visit);

/// Calls `visit(index)` for each actor that the broadcast names.
void for_each_receiver(const QueuedMessage& broadcast, const std::function<void(u32)>& visit);

/// Returns the record that a reduction's question is for.
Collector collector_of(const QueuedMessage& question);

/// Rewrites broadcasts in a form that does not depend on where their receivers lived. Use it under
/// one Hold.
class BroadcastSplitter {
 public:
  BroadcastSplitter(NodeSet& node_set, const Groups& groups)
      : node_set_(node_set), groups_(groups) {}

  /// A broadcast that was routed to `node` may name actors that live on other nodes. If so, this
  /// visits a broadcast to a single actor for each receiver on `node`. Otherwise it visits
  /// `message`.
  ///
  /// It leaves out the positions that a growing pool has never used. For a question, it visits a
  /// Contribution that accounts for those.
  void split(QueuedMessage message, u32 node,
             const std::function<void(const QueuedMessage&)>& visit);

 private:
  /// The index past the last that may have an actor, in that address's group.
  u32 end_of_used(Header to);

  NodeSet& node_set_;
  const Groups& groups_;
  std::map<const Groups::Record*, u32> used_positions_;
};

/// Whether the message belongs to a phase's wave. A wave is started again rather than kept.
bool is_part_of_wave(Header header);

/// A copy on the host of every node's queues and body rings. It starts empty, and is filled by the
/// code that a worker uses. Adding to it throws OutOfMemory if the options leave no room.
class QueueDraft {
 public:
  /// `find` gives a receiver's group as it will be after the upload, or null.
  QueueDraft(NodeParts parts, std::function<const Groups::Record*(Header)> find);
  ~QueueDraft();
  QueueDraft(const QueueDraft&) = delete;
  QueueDraft& operator=(const QueueDraft&) = delete;

  void add(const QueuedMessage& message);
  /// Adds a broadcast that was already routed to `node`, and whose group is not moving.
  void keep(const QueuedMessage& broadcast, u32 node);
  /// Throws OutOfMemory if a node's queues would be over three quarters full and also fuller than
  /// before, which would leave its handlers little room to send.
  void check_headroom();
  /// Replaces all that the nodes' queues and body rings hold with the draft.
  void upload();
  /// Hands the messages for ports to their hosts. In an egress queue, one could be overtaken by a
  /// later message that its sender sends from another node.
  void deliver_to_ports();

 private:
  struct BodyDraft {
    Memory units;
    BodyCursors cursors{1, 0, 0};
  };

  struct ForPort {
    Header header;
    u64 token;
    std::size_t size;  ///< Its bytes are the next in `port_bytes_`.
  };

  struct NodeDraft {
    explicit NodeDraft(const NodeMemory& live);

    Node node;
    EmptyQueues queues;
    Memory words;
    BodyDraft within;
    BodyDraft outbound;
  };

  /// Tries to double the room in that node's queues, and returns whether they got any.
  bool grow(u32 node);
  Homes homes_of(Header to) const;
  Spread spread_of(Header to, u32 node) const;
  void add_for_port(const QueuedMessage& message);
  void add_broadcast(const QueuedMessage& message, const Homes& homes);
  void split(const QueuedMessage& message, u32 node, Span indices);
  void post(u32 node, Header header, u64 token, Bytes bytes);
  PackedHead place(u32 node, bool leaves_node, Bytes body);
  void upload(u32 node);

  NodeParts parts_;
  std::function<const Groups::Record*(Header)> find_;
  std::deque<NodeDraft> drafts_;
  std::vector<ForPort> for_ports_;
  std::vector<std::byte> port_bytes_;
  /// Bodies placed in this host's live ring. They are released unless the draft is uploaded.
  std::vector<u32> borrowed_;
};

}  // namespace ringlet::detail

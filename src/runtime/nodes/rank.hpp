// The interface through which a NodeSet drives one process's nodes. LocalRank implements it for
// this process, and the cluster's RemoteRank for any other.
#pragma once

#include <vector>

#include "backend/backend.hpp"
#include "runtime/nodes/launch_orders.hpp"
#include "support/rank_call.hpp"

namespace ringlet::detail {

class LocalRank;

/// How a system's nodes are numbered and linked.
struct LinkPlan {
  std::vector<u32> rank_of_node;  ///< The rank of each node, in ascending order.
  u32 rank;                       ///< The rank that is given this plan.
  u32 channels = 0;               ///< In each link.
  u32 host_channels = 0;          ///< How many of those are host channels; see links.hpp.

  RINGLET_FIELDS(rank_of_node, rank, channels, host_channels);
};

/// What a rank has set up for one of its nodes.
struct NodeLinks {
  Links links;  ///< Complete except for `Links::homes`.
  LeaseControl* control;
  RingBuffer egress_rings[egress_ring_count]{};  ///< Null if its rank has no host.
};

/// The nodes that one process gives to a system. A `place` is an index among these nodes.
class Rank {
 public:
  virtual ~Rank() = default;

  virtual u32 size() const = 0;
  virtual NodeBackend& node(u32 place) = 0;
  /// For calls that run in the rank's own process, one at a time.
  virtual Callee<LocalRank> callee() = 0;

  /// Allocates memory that all these nodes can use, and that the node at that place can copy.
  virtual Memory allocate_common(u32 place, std::size_t bytes, std::string_view purpose) = 0;

  /// Allocates the rings of the nodes' channels. Call it once, before any lease.
  virtual std::vector<NodeLinks> connect_links(const LinkPlan& plan) = 0;
  /// Returns each node's pinned ring of bodies, without cursors.
  virtual std::vector<BodyRing> open_bodies(u32 units) = 0;
  /// Empties the rings of this rank's channels. Call it between leases, and on every rank before
  /// the next lease. Returns the units of the host's bodies that this rank had sent to other
  /// processes, which that rank's host must release.
  virtual std::vector<u32> reset_links() = 0;

  /// Starts a launch thread for each of `nodes`, which are this rank's. They start parked.
  virtual void start_leases(std::span<const Node> nodes, LeaseTerms terms,
                            LaunchListener& listener) = 0;
  /// Ends the launch threads, after which the listener hears no more.
  virtual void end_leases() = 0;

  // These two wait for nothing. Only one thread may call them at a time.

  /// Returns a lower bound on the node's `NodeNews::obeyed`.
  virtual u64 order(u32 place, const LaunchOrder& order) = 0;
  /// Gives the node's later leases this Node.
  virtual void revise(u32 place, const Node& node) = 0;
};

}  // namespace ringlet::detail

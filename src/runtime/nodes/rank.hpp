// The interface through which a NodeSet drives one process's nodes. LocalRank implements it for
// this process, and the cluster's RemoteRank for any other.
#pragma once

#include <vector>

#include "backend/backend.hpp"
#include "runtime/nodes/launch_orders.hpp"

namespace ringlet::detail {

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
};

/// The nodes that one process gives to a system. A `place` is an index among these nodes.
class Rank {
 public:
  virtual ~Rank() = default;

  virtual u32 size() const = 0;
  virtual NodeBackend& node(u32 place) = 0;

  /// Allocates the rings of the nodes' channels. Call it once, before any lease.
  virtual std::vector<NodeLinks> connect_links(const LinkPlan& plan) = 0;
  /// Returns each node's pinned ring of bodies, without cursors. Call it only between leases.
  virtual std::vector<BodyRing> open_bodies(u32 units) = 0;
  /// Empties the rings of this rank's channels. Call it between leases, and on every rank before
  /// the next lease. Returns the units of the host's bodies that this rank had sent to other
  /// processes, which the caller must release.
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

// The interface through which a NodeSet drives one process's nodes. LocalRank implements it for
// this process, and the cluster's RemoteRank for any other.
#pragma once

#include <vector>

#include "backend/backend.hpp"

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

  // Only the launch thread calls these. The first three throw if a backend has failed.

  /// Launches the lease on each of `nodes`, which are this rank's. Only the gateway gets its lanes.
  virtual void launch(std::span<const Node> nodes, const Lease& lease) = 0;
  /// Announces an `await`. All ranks are told before any is awaited, so their round trips overlap.
  virtual void expect(u32 /*lease_number*/) {}
  /// Waits until that lease has ended on all of this rank's nodes, and returns their joint report.
  virtual LeaseReport await(u32 lease_number) = 0;
  /// Stops the leases that are still running after a failure, and waits for them.
  virtual void settle() noexcept = 0;

  /// Makes the leases up to `lease_number` end as if their time were up, or immediately if
  /// `at_once` is set. Any thread may call it.
  virtual void cut_short(u32 lease_number, bool at_once) = 0;
};

/// Adds a further node's report to `sum`, which keeps the lane heads of the first node.
inline void add_report(LeaseReport& sum, const LeaseReport& more) {
  for (u32 i = 0; i < reason_count; ++i) sum.dead_letters[i] += more.dead_letters[i];
  for (const auto [key, count] : more.causes.entries) {
    if (count != 0) sum.causes.count({key}, count);
  }
  sum.losses += more.losses;
  sum.backlog += more.backlog;
  sum.column_words += more.column_words;
  sum.next_timer = std::min(sum.next_timer, more.next_timer);
  sum.balance += more.balance;
  sum.consumed += more.consumed;
  sum.busy |= more.busy;
}

}  // namespace ringlet::detail

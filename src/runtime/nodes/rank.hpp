#pragma once

#include <vector>

#include "backend/backend.hpp"

namespace ringlet::detail {

/// How a system's nodes are numbered and linked.
struct LinkPlan {
  std::vector<u32> rank_of_node;  ///< In rising order.
  u32 rank;                       ///< Whose plan this is.
  u32 channels;

  RINGLET_FIELDS(rank_of_node, rank, channels);
};

/// What a rank has set up for one of its nodes.
struct NodeLinks {
  Links links;  ///< But for the homes.
  LeaseControl* control;
};

/// The nodes that one process gives to a system.
class Rank {
 public:
  virtual ~Rank() = default;

  virtual u32 size() const = 0;
  virtual NodeBackend& node(u32 place) = 0;

  /// Once, before any lease.
  virtual std::vector<NodeLinks> connect_links(const LinkPlan& plan) = 0;
  /// Between leases. Gives each node its pinned ring of bodies, without cursors.
  virtual std::vector<BodyRing> open_bodies(u32 units) = 0;
  /// Between leases, and on every rank before the next. Empties the rings of its channels. Gives
  /// the units of the host's bodies that it had sent to other processes, and now no longer
  /// releases.
  virtual std::vector<u32> reset_links() = 0;

  // For the launch thread's thread. The first three throw if a backend has failed.

  /// `nodes` has its own. The lease's lanes are the gateway's.
  virtual void launch(std::span<const Node> nodes, const Lease& lease) = 0;
  /// `await` will follow, once every rank has been told.
  virtual void expect(u32 /*lease_number*/) {}
  /// Waits until that lease has ended on all its nodes.
  virtual LeaseReport await(u32 lease_number) = 0;
  /// After a failure: waits for whatever is still running.
  virtual void settle() noexcept = 0;

  /// For any thread. Leases up to that one end as if their time were up, or with `at_once`, at
  /// once.
  virtual void cut_short(u32 lease_number, bool at_once) = 0;
};

/// Adds a later node's report to that of the gateway and the nodes between.
inline void add_report(LeaseReport& sum, const LeaseReport& more) {
  for (u32 i = 0; i < reason_count; ++i) sum.dead_letters[i] += more.dead_letters[i];
  for (const auto [key, count] : more.causes.entries) {
    if (count != 0) sum.causes.count({key}, count);
  }
  sum.losses += more.losses;
  sum.backlog += more.backlog;
  sum.next_timer = std::min(sum.next_timer, more.next_timer);
  sum.balance += more.balance;
  sum.consumed += more.consumed;
  sum.busy |= more.busy;
}

}  // namespace ringlet::detail

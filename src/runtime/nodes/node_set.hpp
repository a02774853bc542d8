// All of a system's nodes, across all its ranks, driven as one.
//
// Nodes are numbered rank by rank, starting with this process's, so the gateway is always local.
// The launch thread launches each lease on every node, and awaits it on every node. The gap between
// two leases is therefore one safe point for the whole system, and only then may a thread change
// the nodes' memory through this class. Any thread may call `cut_short` while a lease runs.
//
// The race: nodes leave a lease at different times, so each may report that it is idle while a
// message is still in a link. Each report therefore has a balance, a hash of the positions that the
// node has sent up to, less a hash of those that it has received up to. The system is idle only if
// every node is idle and the balances add up to zero.
#pragma once

#include <deque>

#include "runtime/node_memory.hpp"
#include "runtime/nodes/local_rank.hpp"

namespace ringlet::detail {

struct Ranks {
  std::unique_ptr<LocalRank> local;
  std::vector<std::unique_ptr<Rank>> remote{};

  u32 node_count() const;
};

class NodeSet {
 public:
  /// Links the ranks' nodes and allocates their memory. Keeps references to `ranks` and `options`.
  NodeSet(Ranks& ranks, const Options& options, const EgressRings& egress_rings);

  u32 size() const { return static_cast<u32>(nodes_.size()); }
  NodeMemory& operator[](u32 node) { return nodes_[node]; }
  auto begin() { return nodes_.begin(); }
  auto end() { return nodes_.end(); }
  /// This process's rank, whose nodes have the lowest numbers.
  LocalRank& local() const { return local_; }
  const Options& options() const { return options_; }
  /// Describes the nodes for people to read, such as "2 nodes of 4 CPU threads".
  std::string name() const;

  // These apply Rank's functions of the same names to every rank.

  u32 queued_leases() const { return queued_leases_; }
  void launch(const Lease& lease);
  /// Returns the sum of the nodes' reports, which is also `busy` if any link holds a word.
  LeaseReport await(u32 lease_number);
  void settle() noexcept;
  void cut_short(u32 lease_number, bool at_once);
  std::vector<u32> reset_links();

  // Call these only between leases. Each `provide_` function allocates on its first call.

  void provide_timers();
  void provide_monitors();
  void provide_bodies(Bodies& bodies);
  void set_dead_letter_receiver(Header to);
  /// The host's copy of `TimerTable::homes`.
  std::vector<u16>& timer_homes() { return timer_homes_; }

 private:
  u32 choose_channels() const;

  LocalRank& local_;
  const Options& options_;
  std::vector<Rank*> ranks_;
  std::deque<NodeMemory> nodes_;
  std::vector<Node> launched_;
  u32 queued_leases_ = 2;
  std::vector<u16> timer_homes_;
};

}  // namespace ringlet::detail

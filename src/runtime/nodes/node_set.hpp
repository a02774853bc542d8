// All of a system's nodes, across all its ranks, and the memory of each.
//
// Nodes are numbered rank by rank, starting with this process's. A thread may change a node's
// memory through this class only while it holds that node between leases; see leases.hpp.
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

  std::span<Rank* const> ranks() const { return ranks_; }

  // Call these only while all nodes are held. Each `provide_` function allocates on its first call.

  /// Applies Rank's function of that name to every rank.
  std::vector<u32> reset_links();
  void provide_timers();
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
  std::vector<u16> timer_homes_;
};

}  // namespace ringlet::detail

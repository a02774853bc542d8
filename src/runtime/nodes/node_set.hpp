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
  std::shared_ptr<LocalRank> local;
  std::vector<std::unique_ptr<Rank>> remote{};
  /// These two are set only if every rank has a host.
  std::vector<std::shared_ptr<CallChannel>> other_hosts{};
  HostPlace host{};

  u32 node_count() const;
  std::vector<NodeShape> shapes() const;
};

/// The bytes of one node's memory from `data` on.
struct NodeAddress {
  u32 node;
  const std::byte* data;
};

class NodeSet {
 public:
  /// Links the ranks' nodes and allocates their memory. Keeps references to `ranks` and `options`.
  NodeSet(Ranks& ranks, const Options& options);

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
  const std::vector<u32>& rank_of_node() const { return rank_of_node_; }
  Rank& rank_of(u32 node) const { return *ranks_[rank_of_node_[node]]; }
  /// The node's number among those of its rank.
  u32 place_of(u32 node) const { return nodes_[node].node().place(); }
  u32 number_of(const NodeBackend& backend) const;

  /// Copies straight from one node to another, whichever ranks they are on.
  void copy(u32 node, std::span<std::byte> to, NodeAddress from);

  // Call these only while all nodes are held. Each `provide_` function allocates on its first call.

  /// Returns what Rank's function of that name does, for each rank.
  std::vector<std::vector<u32>> reset_links();
  void provide_timers();
  void set_dead_letter_receiver(Header to);
  /// The host's copy of `TimerTable::homes`.
  std::vector<u16>& timer_homes() { return timer_homes_; }

 private:
  u32 choose_channels() const;

  LocalRank& local_;
  const Options& options_;
  std::vector<Rank*> ranks_;
  std::vector<u32> rank_of_node_;
  std::deque<NodeMemory> nodes_;
  std::atomic<u32> transfers_ = 0;
  std::vector<u16> timer_homes_;
};

}  // namespace ringlet::detail

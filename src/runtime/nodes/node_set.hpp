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

/// All of a system's nodes. They take their leases together, so that one safe point serves them
/// all.
class NodeSet {
 public:
  /// It keeps references to `ranks` and `options`.
  NodeSet(Ranks& ranks, const Options& options, const EgressRings& egress_rings);

  u32 size() const { return static_cast<u32>(nodes_.size()); }
  NodeMemory& operator[](u32 node) { return nodes_[node]; }
  auto begin() { return nodes_.begin(); }
  auto end() { return nodes_.end(); }
  /// Its nodes come first.
  LocalRank& local() const { return local_; }
  const Options& options() const { return options_; }
  /// For people to read.
  std::string name() const;

  // As a Rank's.

  u32 queued_leases() const { return queued_leases_; }
  void launch(const Lease& lease);
  /// It is `busy` unless every link is empty too.
  LeaseReport await(u32 lease_number);
  void settle() noexcept;
  void cut_short(u32 lease_number, bool at_once);
  std::vector<u32> reset_links();

  // Only between leases. Those that provide allocate on their first call.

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

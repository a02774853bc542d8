#pragma once

#include "runtime/nodes/node_set.hpp"

namespace ringlet::detail {

/// A process's place among those that give nodes to one system.
struct RankRole {
  bool gateway = true;
  bool alone = true;
  u32 neighbours = 1;  ///< The processes on its machine, with itself.
  u32 place = 0;       ///< Among those.
};

/// Starts the nodes that the options, RINGLET_NODES and RINGLET_BACKEND choose.
std::unique_ptr<LocalRank> start_rank(const Options& options, const RankRole& role);

/// How a System starts while its process leads a cluster.
class Recruiter {
 public:
  virtual Ranks start(const Options& options) = 0;

 protected:
  ~Recruiter() = default;
};

/// Null for none.
void set_recruiter(Recruiter* recruiter);

/// Checks the options, and starts all of a system's nodes.
Ranks start_ranks(const Options& options);
Ranks start_simulation(const Options& options, u64 seed);

}  // namespace ringlet::detail

// Checking a system's options, and choosing and starting its backends.
#pragma once

#include <variant>

#include "runtime/hosts/spmd_rank.hpp"

namespace ringlet::detail {

/// A process's role among the ranks that give nodes to one system.
struct RankRole {
  bool has_host = true;
  bool alone = true;
  u32 neighbours = 1;  ///< How many ranks are on its machine, counting itself.
  u32 place = 0;       ///< Its index among those.
};

/// Starts the nodes that the options, RINGLET_NODES and RINGLET_BACKEND choose.
std::unique_ptr<LocalRank> start_rank(const Options& options, const RankRole& role);

/// A system's ranks, or else this rank's part in a system that has a host on every rank.
using Started = std::variant<Ranks, std::unique_ptr<SpmdRank>>;

/// Starts a System while this process runs a cluster's program. ringlet::cluster implements it.
class RankStarter {
 public:
  virtual Started start(const Options& options) = 0;

 protected:
  ~RankStarter() = default;
};

/// Makes `start_ranks` use that starter. With null, a system starts in this process alone.
void set_rank_starter(RankStarter* rank_starter);

/// Checks the options, and starts a system's nodes.
Started start_ranks(const Options& options);
Ranks start_simulation(const Options& options, u64 seed);

}  // namespace ringlet::detail

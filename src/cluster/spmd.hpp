// Starting a System that has a host on every rank.
#pragma once

#include "cluster/follower.hpp"
#include "cluster/leader.hpp"
#include "cluster/meetings.hpp"

namespace ringlet::detail {

/// One rank's means of working with the others. A System may keep them after the program has ended.
struct RankParts {
  std::shared_ptr<Exchange> exchange;
  RankRole role;
  std::shared_ptr<Caller> caller = std::make_shared<Caller>(exchange);
  std::shared_ptr<Meetings> meetings = std::make_shared<Meetings>(exchange);
  /// Exactly one of these is set.
  std::shared_ptr<Leader> leading{};
  std::shared_ptr<Follower> following{};
};

/// Starts this rank's nodes by its own options. Every rank must call it together.
std::unique_ptr<SpmdRank> start_spmd(const RankParts& parts, const Options& options);

}  // namespace ringlet::detail

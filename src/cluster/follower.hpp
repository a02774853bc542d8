#pragma once

#include "cluster/exchange.hpp"
#include "runtime/startup.hpp"

namespace ringlet::detail {

/// Runs a follower: starts the exchange, and serves the leader's calls on this rank's nodes until
/// the leader's program has ended.
void follow(const std::shared_ptr<Exchange>& exchange, const RankRole& role);

}  // namespace ringlet::detail

#pragma once

#include "cluster/exchange.hpp"
#include "runtime/startup.hpp"

namespace ringlet::detail {

/// Starts the exchange, and gives this rank's nodes to the leader's systems until that has
/// finished.
void follow(const std::shared_ptr<Exchange>& exchange, const RankRole& role);

}  // namespace ringlet::detail

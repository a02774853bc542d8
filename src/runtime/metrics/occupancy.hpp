// How full a node's tables and its heap are. These may be read while leases run.
#pragma once

#include <ringlet/metrics.hpp>

#include "runtime/groups.hpp"

namespace ringlet::detail {

/// How many actors a node's part of a pool or a keyed group has.
u64 living_in(NodeBackend& backend, const GroupPart& part);

/// Fills in the metrics of the heap, the timers, the monitors and the topics.
void read_occupancy(const NodeMemory& memory, const Groups& groups, NodeMetrics& metrics);

}  // namespace ringlet::detail

#pragma once

#include "backend/backend.hpp"
#include "backend/handler_names.hpp"

namespace ringlet::detail {

/// Works out what a running lease's warps have in hand, from their Progress and their queues.
std::vector<WorkerSnapshot> read_worker_snapshots(NodeBackend& gpu, const Node& node,
                                                  const HandlerNames& names);

}  // namespace ringlet::detail

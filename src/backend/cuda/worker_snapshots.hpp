#pragma once

#include "backend/backend.hpp"
#include "backend/handler_names.hpp"

namespace ringlet::detail {

/// Works out which handlers the warps of a running lease may be in, by copying each warp's Progress
/// and the words at the head of its queue.
std::vector<WorkerSnapshot> read_worker_snapshots(NodeBackend& gpu, const Node& node,
                                                  const HandlerNames& names);

}  // namespace ringlet::detail

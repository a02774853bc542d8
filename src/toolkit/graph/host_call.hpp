// Functions that a stream or a graph calls when it gets there, on a thread of the driver's. The
// driver owns each. The context must be current.
#pragma once

#include <functional>

#include "toolkit/cuda/driver.hpp"

namespace ringlet::detail {

using HostCall = std::function<void()>;

/// Returns the parameters for a host node of that graph. The function lives as long as the graph,
/// its clones, their instances or their launches.
CUDA_HOST_NODE_PARAMS give_to_graph(CUgraph graph, HostCall call);

/// Makes the stream call the function. The stream may be capturing. Destroying the function must
/// not call CUDA.
void enqueue_call(CUstream stream, HostCall call);

}  // namespace ringlet::detail

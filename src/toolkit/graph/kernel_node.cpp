#include <fmt/format.h>

#include "toolkit/graph/graph_state.hpp"

namespace ringlet::detail {

KernelNode::KernelNode(const LaunchState& launch, const gpu::Device& device)
    : values_(launch.pointers()), cooperative_(launch.shape.cooperative) {
  const KernelState& kernel = *launch.kernel;
  if (kernel.device != device) {
    throw InvalidArgument{fmt::format("{} is loaded on GPU {}, but the graph is for GPU {}",
                                      kernel.name, kernel.device.ordinal(), device.ordinal())};
  }
  parameters_.func = kernel.function;
  parameters_.gridDimX = launch.shape.grid.x;
  parameters_.gridDimY = launch.shape.grid.y;
  parameters_.gridDimZ = launch.shape.grid.z;
  parameters_.blockDimX = launch.shape.block.x;
  parameters_.blockDimY = launch.shape.block.y;
  parameters_.blockDimZ = launch.shape.block.z;
  parameters_.sharedMemBytes = static_cast<unsigned>(launch.shape.shared_bytes);
  parameters_.kernelParams = reinterpret_cast<void**>(const_cast<std::byte**>(values_.data()));
}

bool KernelNode::is_as_cooperative_as(CUgraphNode node) const {
  CUkernelNodeAttrValue value{};
  cuda::check(
      cuda::driver().cuGraphKernelNodeGetAttribute(node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value),
      "querying a graph's kernel");
  return (value.cooperative != 0) == cooperative_;
}

void KernelNode::set_cooperation_of(CUgraphNode node) const {
  CUkernelNodeAttrValue value{};
  value.cooperative = cooperative_ ? 1 : 0;
  cuda::check(
      cuda::driver().cuGraphKernelNodeSetAttribute(node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value),
      "making a graph's kernel cooperative");
}

}  // namespace ringlet::detail

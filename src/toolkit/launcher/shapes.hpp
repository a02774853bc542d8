// The arithmetic of launch shapes. What throws, throws an InvalidArgument that names the limit.
#pragma once

#include <cstdint>
#include <ringlet/gpu/shape.hpp>

namespace ringlet::detail {

constexpr std::uint64_t volume(gpu::Dim size) { return std::uint64_t{size.x} * size.y * size.z; }

void check_shape(const gpu::Shape& shape, const gpu::DeviceLimits& device,
                 const gpu::KernelResources& kernel);

/// A block of at most `threads` threads that suits the problem.
gpu::Dim block_for(gpu::Extent problem, unsigned threads, const gpu::DeviceLimits& device);

/// The smallest grid of such blocks with a thread for each element.
gpu::Dim grid_for(gpu::Extent problem, gpu::Dim block, const gpu::DeviceLimits& device);

}  // namespace ringlet::detail

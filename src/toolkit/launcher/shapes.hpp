// The arithmetic of launch shapes. A shape past a limit throws an InvalidArgument that names it.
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

#include "toolkit/launcher/shapes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace ringlet::detail {
namespace {

constexpr std::size_t threads_in_a_warp = 32;

using Axes = std::array<std::size_t, 3>;

template <class Size>
Axes axes_of(Size size) {
  return {size.x, size.y, size.z};
}

gpu::Dim dim_of(const Axes& axes) {
  return {static_cast<unsigned>(axes[0]), static_cast<unsigned>(axes[1]),
          static_cast<unsigned>(axes[2])};
}

std::size_t blocks_along(std::size_t elements, std::size_t threads) {
  return elements == 0 ? 1 : (elements - 1) / threads + 1;
}

void check_axes(const char* what, gpu::Dim size, gpu::Dim limit) {
  const Axes sizes = axes_of(size);
  const Axes limits = axes_of(limit);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (sizes[axis] != 0 && sizes[axis] <= limits[axis]) continue;
    throw InvalidArgument{
        fmt::format("{0}.{1} is {2}, but must be from 1 to the device's max_{0}.{1}, {3}", what,
                    "xyz"[axis], sizes[axis], limits[axis])};
  }
}

}  // namespace

void check_shape(const gpu::Shape& shape, const gpu::DeviceLimits& device,
                 const gpu::KernelResources& kernel) {
  check_axes("block", shape.block, device.max_block);
  check_axes("grid", shape.grid, device.max_grid);
  const std::uint64_t threads = volume(shape.block);
  if (threads > device.max_block_threads) {
    throw InvalidArgument{
        fmt::format("a block of {} threads is over the device's max_block_threads, {}", threads,
                    device.max_block_threads)};
  }
  if (threads > kernel.max_block_threads) {
    throw InvalidArgument{fmt::format(
        "a block of {} threads is over the kernel's max_block_threads, {}, which its launch bounds "
        "or its {} registers set",
        threads, kernel.max_block_threads, kernel.registers)};
  }
  if (shape.shared_bytes > device.max_shared_bytes - kernel.static_shared_bytes) {
    throw InvalidArgument{fmt::format(
        "{} bytes of dynamic shared memory and the kernel's {} of static are over the device's "
        "max_shared_bytes, {}",
        shape.shared_bytes, kernel.static_shared_bytes, device.max_shared_bytes)};
  }
}

gpu::Dim block_for(gpu::Extent problem, unsigned threads, const gpu::DeviceLimits& device) {
  const Axes elements = axes_of(problem);
  const Axes limit = axes_of(device.max_block);
  const Axes grid_limit = axes_of(device.max_grid);
  Axes block{1, 1, 1};
  const auto widen = [&](std::size_t axis) {
    const bool room = block[axis] < elements[axis] && 2 * block[axis] <= limit[axis] &&
                      2 * block[0] * block[1] * block[2] <= threads;
    if (room) block[axis] *= 2;
    return room;
  };

  // First what the grid's limits demand, then a warp along a row so that its loads coalesce.
  for (std::size_t axis = 0; axis < 3; ++axis) {
    while (blocks_along(elements[axis], block[axis]) > grid_limit[axis] && widen(axis)) {
    }
  }
  while (block[0] < threads_in_a_warp && widen(0)) {
  }
  for (bool widened = true; widened;) {
    widened = widen(1);
    widened = widen(2) || widened;
  }
  // The best size need not be a power of two.
  const std::size_t row = std::min(threads / (block[1] * block[2]), limit[0]);
  block[0] *= std::min(row / block[0], blocks_along(elements[0], block[0]));
  return dim_of(block);
}

gpu::Dim grid_for(gpu::Extent problem, gpu::Dim block, const gpu::DeviceLimits& device) {
  check_axes("block", block, device.max_block);
  const Axes elements = axes_of(problem);
  const Axes limit = axes_of(device.max_grid);
  Axes grid{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    grid[axis] = blocks_along(elements[axis], axes_of(block)[axis]);
    if (grid[axis] <= limit[axis]) continue;
    throw InvalidArgument{fmt::format(
        "{0} elements along {1} need {2} blocks, which is over the device's max_grid.{1}, {3}",
        elements[axis], "xyz"[axis], grid[axis], limit[axis])};
  }
  return dim_of(grid);
}

}  // namespace ringlet::detail

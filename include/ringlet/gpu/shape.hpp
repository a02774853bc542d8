/// @file
/// The shape of a kernel launch, and the limits that it must keep to.
#pragma once

#include <cstddef>
#include <optional>
#include <ringlet/error.hpp>
#include <string>

namespace ringlet::gpu {

/// A size along three axes, like CUDA's `dim3`.
struct Dim {
  unsigned x = 1;  ///< The size along x.
  unsigned y = 1;  ///< The size along y.
  unsigned z = 1;  ///< The size along z.

  /// Compares all three axes.
  friend bool operator==(Dim, Dim) = default;
};

/// The configuration of a launch. `Kernel::shape_for` makes one from the size of a problem.
struct Shape {
  Dim grid{};   ///< The number of blocks along each axis.
  Dim block{};  ///< The number of threads of a block along each axis.
  /// Dynamic shared memory for each block. It may be more than 48 KiB.
  std::size_t shared_bytes = 0;
  /// Makes all blocks resident at once, so that they may wait for each other.
  bool cooperative = false;

  /// Compares every field.
  friend bool operator==(const Shape&, const Shape&) = default;
};

/// The size of a problem, in elements.
struct Extent {
  std::size_t x = 1;  ///< The number of elements along x.
  std::size_t y = 1;  ///< The number of elements along y.
  std::size_t z = 1;  ///< The number of elements along z.
};

/// The options of `Kernel::shape_for`.
struct ShapeOptions {
  /// The size of a block. By default, the size that gives the best occupancy is chosen.
  std::optional<Dim> block{};
  /// Dynamic shared memory for each block.
  std::size_t shared_bytes = 0;
};

/// A GPU's limits on launches, as `Device::limits` gives them.
struct DeviceLimits {
  unsigned multiprocessors;      ///< The number of SMs.
  unsigned max_block_threads;    ///< The most threads in one block.
  Dim max_block;                 ///< The most threads of a block along each axis.
  Dim max_grid;                  ///< The most blocks of a grid along each axis.
  std::size_t max_shared_bytes;  ///< The most shared memory for a block, static and dynamic.
};

/// The resources that a kernel uses, as `Kernel::resources` gives them.
struct KernelResources {
  unsigned registers;               ///< The registers of each thread.
  unsigned max_block_threads;       ///< The largest block that its registers and bounds allow.
  std::size_t static_shared_bytes;  ///< The static shared memory of each block.
  std::size_t local_bytes;          ///< The local memory of each thread.
};

/// Thrown when the blocks of a cooperative grid cannot all be resident at once.
class GridTooLarge : public InvalidArgument {
 public:
  /// Makes the error from its description and the value for `largest`.
  GridTooLarge(const std::string& what, unsigned largest)
      : InvalidArgument(what), largest_(largest) {}

  /// Returns the most blocks of the requested size that can be resident.
  unsigned largest() const noexcept { return largest_; }

 private:
  unsigned largest_;
};

}  // namespace ringlet::gpu

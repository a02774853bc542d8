// The shape of a launch, and the limits that it must keep to.
#pragma once

#include <cstddef>
#include <optional>
#include <ringlet/error.hpp>
#include <string>

namespace ringlet::gpu {

struct Dim {
  unsigned x = 1;
  unsigned y = 1;
  unsigned z = 1;

  friend bool operator==(Dim, Dim) = default;
};

struct Shape {
  Dim grid{};
  Dim block{};
  /// Dynamic shared memory for each block. It may be more than 48 KiB.
  std::size_t shared_bytes = 0;
  /// All blocks are resident at once, and may wait for each other.
  bool cooperative = false;

  friend bool operator==(const Shape&, const Shape&) = default;
};

/// The size of a problem, in elements.
struct Extent {
  std::size_t x = 1;
  std::size_t y = 1;
  std::size_t z = 1;
};

struct ShapeOptions {
  /// By default, the block that gives the best occupancy.
  std::optional<Dim> block{};
  std::size_t shared_bytes = 0;
};

struct DeviceLimits {
  unsigned multiprocessors;
  unsigned max_block_threads;
  Dim max_block;
  Dim max_grid;
  std::size_t max_shared_bytes;  ///< Static and dynamic together, for one block.
};

/// What a kernel takes of a GPU.
struct KernelResources {
  unsigned registers;  ///< For each thread.
  unsigned max_block_threads;
  std::size_t static_shared_bytes;
  std::size_t local_bytes;  ///< For each thread.
};

/// A cooperative grid cannot be resident.
class GridTooLarge : public InvalidArgument {
 public:
  GridTooLarge(const std::string& what, unsigned largest)
      : InvalidArgument(what), largest_(largest) {}

  /// The most blocks of that shape that can.
  unsigned largest() const noexcept { return largest_; }

 private:
  unsigned largest_;
};

}  // namespace ringlet::gpu

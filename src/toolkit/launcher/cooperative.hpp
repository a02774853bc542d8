// Sizing a cooperative grid that shares the GPU with others.
#pragma once

#include <functional>
#include <ringlet/gpu/kernel.hpp>

namespace ringlet::detail {

/// The grid that a caller would like, and the limits that it can accept.
struct GridWish {
  double share;  ///< The fraction of the SMs that get a block.
  unsigned min_blocks;
  unsigned max_blocks;
  unsigned threads;
  std::function<unsigned(unsigned blocks)> shared_bytes;
  unsigned spare_blocks = 0;  ///< Room to leave for blocks that later launches may add.
};

/// Returns how many blocks to launch on `sms` SMs that can hold `resident` blocks in all. Throws
/// BackendUnavailable if not even the fewest allowed can be resident together.
unsigned cooperative_blocks(const GridWish& wish, unsigned sms, unsigned resident);

/// Applies `cooperative_blocks` to the kernel's device and its occupancy.
gpu::Shape cooperative_shape(const gpu::Kernel& kernel, const GridWish& wish);

}  // namespace ringlet::detail

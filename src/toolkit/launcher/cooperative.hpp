// Sizing a cooperative grid that shares the GPU with others.
#pragma once

#include <functional>
#include <ringlet/gpu/kernel.hpp>

namespace ringlet::detail {

struct GridWish {
  double share;  ///< The part of the SMs that get a block.
  unsigned min_blocks;
  unsigned max_blocks;
  unsigned threads;
  std::function<unsigned(unsigned blocks)> shared_bytes;
  unsigned spare_blocks = 0;  ///< That later launches may add.
};

/// The blocks to launch on `sms` SMs that hold `resident` of them in all. Throws
/// BackendUnavailable if not even the fewest allowed can be resident together.
unsigned cooperative_blocks(const GridWish& wish, unsigned sms, unsigned resident);

/// The same, from the device and the occupancy query.
gpu::Shape cooperative_shape(const gpu::Kernel& kernel, const GridWish& wish);

}  // namespace ringlet::detail

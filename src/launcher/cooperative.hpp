#pragma once

#include <array>
#include <functional>

#include "cuda/handles.hpp"

namespace ringlet::detail {

struct LaunchShape {
  unsigned blocks;
  unsigned threads;
  unsigned shared_bytes;
};

struct GridWish {
  double share;  ///< The part of the SMs that get a block.
  unsigned min_blocks;
  unsigned max_blocks;
  unsigned threads;
  std::function<unsigned(unsigned blocks)> shared_bytes;
  unsigned spare_blocks = 0;  ///< That later launches may add.
};

/// The blocks to launch on `sms` SMs that each hold `resident_per_sm` of them. Throws
/// BackendUnavailable if not even the fewest allowed can be resident together.
unsigned cooperative_blocks(const GridWish& wish, unsigned sms, unsigned resident_per_sm);

/// The same, from the device and the occupancy query.
LaunchShape cooperative_shape(const cuda::Context& context, CUfunction kernel,
                              const GridWish& wish);

template <class... Arguments>
void launch_cooperative(const cuda::Stream& stream, CUfunction kernel, LaunchShape shape,
                        const Arguments&... arguments) {
  std::array<void*, sizeof...(Arguments)> pointers{const_cast<Arguments*>(&arguments)...};
  const cuda::Context::Scope scope{stream.context()};
  cuda::check(cuda::driver().cuLaunchCooperativeKernel(kernel, shape.blocks, 1, 1, shape.threads, 1,
                                                       1, shape.shared_bytes, stream.handle(),
                                                       pointers.data()),
              "launching a cooperative kernel");
}

template <class... Arguments>
void launch(const cuda::Stream& stream, CUfunction kernel, LaunchShape shape,
            const Arguments&... arguments) {
  std::array<void*, sizeof...(Arguments)> pointers{const_cast<Arguments*>(&arguments)...};
  const cuda::Context::Scope scope{stream.context()};
  cuda::check(
      cuda::driver().cuLaunchKernel(kernel, shape.blocks, 1, 1, shape.threads, 1, 1,
                                    shape.shared_bytes, stream.handle(), pointers.data(), nullptr),
      "launching a kernel");
}

}  // namespace ringlet::detail

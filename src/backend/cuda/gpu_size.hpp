// The figures of a GPU from which the ring kernel's grid and blocks are sized.
#pragma once

#include <cstddef>
#include <optional>

namespace ringlet::detail {

struct GpuSize {
  unsigned multiprocessors;
  std::size_t shared_bytes;  ///< The shared memory of each.
};

/// Makes the systems that start from now on treat their GPUs as being no larger than this, so that
/// a test can run a small GPU's kernel on a large one. No system may be starting meanwhile.
void impose_gpu_size(std::optional<GpuSize> size);

}  // namespace ringlet::detail

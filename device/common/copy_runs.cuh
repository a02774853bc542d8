// Copying many short runs of bytes within one node's memory, which a move or a restore needs in
// order to gather and scatter actors' states. The host uses CopyRun too.
#pragma once

#include <ringlet/detail/node/thread_group.hpp>

namespace ringlet::detail {

/// `to` and `from` are offsets in bytes.
struct CopyRun {
  u64 to;
  u64 from;
  u64 bytes;
};

/// The runs lie in the node's memory too, and none overlaps another.
struct RunCopy {
  static constexpr u32 block_threads = 128;

  std::byte* to;
  const std::byte* from;
  const CopyRun* runs;
  u32 count;
};

#ifdef __CUDACC_RTC__
/// The body of a kernel that has a warp for each run.
RINGLET_DETAIL_INLINE void copy_runs(const RunCopy& copy) {
  const u32 number = (blockIdx.x * blockDim.x + threadIdx.x) / warp_size;
  if (number >= copy.count) return;
  const CopyRun run = copy.runs[number];
  std::byte* to = copy.to + run.to;
  const std::byte* from = copy.from + run.from;
  const bool is_aligned = (reinterpret_cast<u64>(to) | reinterpret_cast<u64>(from)) % 4 == 0;
  const u64 words = is_aligned ? run.bytes / 4 : 0;
  for (u64 i = threadIdx.x % warp_size; i < words; i += warp_size)
    reinterpret_cast<u32*>(to)[i] = reinterpret_cast<const u32*>(from)[i];
  for (u64 i = 4 * words + threadIdx.x % warp_size; i < run.bytes; i += warp_size) to[i] = from[i];
}
#endif

}  // namespace ringlet::detail

// Votes, shuffles and bit masks for the threads of a warp. GPU only.
#pragma once

#include <ringlet/device/common/grid.cuh>

namespace ringlet::detail {

inline constexpr u32 whole_warp = 0xFFFFFFFF;

RINGLET_DETAIL_INLINE u32 thread_in_warp() { return threadIdx.x % warp_size; }
RINGLET_DETAIL_INLINE u32 warp_in_block() {
  // The shuffle tells the compiler that a branch on this cannot split a warp.
  return __shfl_sync(whole_warp, threadIdx.x / warp_size, 0);
}

RINGLET_DETAIL_INLINE u32 cycles() { return static_cast<u32>(clock64()); }

RINGLET_DETAIL_INLINE u32 ballot(bool vote) { return __ballot_sync(whole_warp, vote); }

template <class T>
RINGLET_DETAIL_INLINE T from_thread(u32 thread, T value) {
  return __shfl_sync(whole_warp, value, static_cast<int>(thread));
}

RINGLET_DETAIL_INLINE u32 count_bits(u32 mask) { return static_cast<u32>(__popc(mask)); }
/// The position after the lowest set bit; zero for none.
RINGLET_DETAIL_INLINE u32 past_lowest(u32 mask) {
  return static_cast<u32>(__ffs(static_cast<int>(mask)));
}
/// The position after the highest set bit; zero for none.
RINGLET_DETAIL_INLINE u32 past_highest(u32 mask) {
  return warp_size - static_cast<u32>(__clz(static_cast<int>(mask)));
}
/// The unbroken run of set bits that starts at bit 0.
RINGLET_DETAIL_INLINE u32 leading_run(u32 mask) { return mask & ~(mask + 1); }
RINGLET_DETAIL_INLINE bool several(u32 mask) { return (mask & (mask - 1)) != 0; }

/// How many threads of `mask` come before this one.
RINGLET_DETAIL_INLINE u32 rank_in(u32 mask) {
  return count_bits(mask & ((1U << thread_in_warp()) - 1));
}

/// The threads that are `active` with the same key as this one, given that the threads of
/// `candidates` have every key that occurs twice. It takes a step for each of their keys.
template <class Key>
RINGLET_DETAIL_INLINE u32 same_key(u32 candidates, bool active, Key key) {
  u32 peers = 1U << thread_in_warp();
  while (candidates != 0) {
    const bool same = from_thread(past_highest(candidates) - 1, key) == key && active;
    const u32 sharing = ballot(same);
    if (same) peers = sharing;
    candidates &= ~sharing;
  }
  return peers;
}

RINGLET_DETAIL_INLINE u32 warp_sum(u32 value) {
  RINGLET_DETAIL_UNROLL
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(whole_warp, value, distance);
  }
  return value;
}

}  // namespace ringlet::detail

// Votes, shuffles and bit masks for the threads of a warp. GPU only.
#pragma once

#include <ringlet/device/common/block_memory.cuh>

namespace ringlet::detail {

inline constexpr u32 whole_warp = 0xFFFFFFFF;

RINGLET_DETAIL_INLINE BlockMemory& dynamic_shared_memory() {
  extern __shared__ Word dynamic[];
  return *reinterpret_cast<BlockMemory*>(dynamic);
}

// The shuffles in these two keep a value in a register, since reading it afresh is slow. They also
// keep the compiler from working out all that depends on it before the kernel's outer loops, and
// then having to spill that. The whole warp calls them.

RINGLET_DETAIL_INLINE u32 thread_in_block() {
  return __shfl_sync(whole_warp, threadIdx.x, static_cast<int>(threadIdx.x));
}

RINGLET_DETAIL_INLINE BlockPointer<BlockMemory> block_memory() {
  return BlockPointer<BlockMemory>::pinned(dynamic_shared_memory());
}

RINGLET_DETAIL_INLINE u32 thread_in_warp() { return threadIdx.x % warp_size; }
RINGLET_DETAIL_INLINE u32 warp_in_block() {
  // The shuffle tells the compiler that a branch on this cannot split a warp.
  return __shfl_sync(whole_warp, threadIdx.x / warp_size, 0);
}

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

/// One of the warp's threads adds its `amount` to a word of shared memory, and all get the old
/// value. `own` is the calling thread's place in the warp.
RINGLET_DETAIL_INLINE u32 fetch_add_for_warp(u32 thread, u32 own, u32& to, u32 amount) {
  // An address that seems to vary keeps the compiler from adding code to combine the threads'
  // atomics.
  const u32 distance = own - thread;
  return from_thread(thread, fetch_add_in_block_if(distance == 0, *(&to + distance), amount));
}

/// The sum of the values of this thread, whose place in the warp is `own`, and of those before it.
RINGLET_DETAIL_INLINE u32 inclusive_sum(u32 value, u32 own) {
  RINGLET_DETAIL_UNROLL
  for (u32 distance = 1; distance < warp_size; distance *= 2) {
    const u32 earlier = __shfl_up_sync(whole_warp, value, distance);
    if (own >= distance) value += earlier;
  }
  return value;
}

}  // namespace ringlet::detail

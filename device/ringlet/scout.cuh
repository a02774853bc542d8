// A warp that reads one of a lane's mirrors; see mirrors.cuh. GPU only.
#pragma once

#include <ringlet/block_memory.cuh>
#include <ringlet/mirrors.cuh>
#include <ringlet/warp.cuh>

namespace ringlet::detail {

/// A block's first warp polls the lanes themselves, and the next ones are its scouts.
RINGLET_DETAIL_INLINE bool is_scout(u32 warp) { return warp - 1 < mirror_count; }

/// Reads what another warp of the block may be changing. The whole warp gets the same value.
RINGLET_DETAIL_INLINE u32 glance(const u32& shared) {
  return from_thread(0, *static_cast<const volatile u32*>(&shared));
}

// The whole warp calls these two.

RINGLET_DETAIL_INLINE void lock(u32& taken) {
  const auto address = static_cast<u32>(__cvta_generic_to_shared(&taken));
  // NOLINTNEXTLINE(bugprone-infinite-loop): the asm sets it
  for (u32 was = thread_in_warp() == 0 ? 1 : 0; was != 0;) {
    asm volatile("atom.acquire.cta.shared.exch.b32 %0, [%1], 1;"
                 : "=r"(was)
                 : "r"(address)
                 : "memory");
  }
  __syncwarp();
}

RINGLET_DETAIL_INLINE void unlock(u32& taken) {
  __syncwarp();
  __threadfence_block();
  if (thread_in_warp() == 0) atomicExch(&taken, 0);
}

/// What a warp has read of a ring from `position` on: a word in each thread of `arrived`.
struct Sighting {
  Word word;
  u32 arrived;
  u32 position;
};

/// Gives the ask in this scout's mirror, unless there is none or it is being replaced.
RINGLET_DETAIL_INLINE Sighting look_at_mirror(RingBuffer lane) {
  const u32 thread = thread_in_warp();
  const Word* mirror = Mirrors{lane}.copy(threadIdx.x / warp_size - 1);
  Word word{};
  if (thread <= mirrored_words) word = observe_word<Scope::system>(mirror[thread]);
  const u64 last = from_thread(mirrored_words, word.control);
  const u32 count = from_thread(mirrored_words, static_cast<u32>(word.payload));
  const auto position = static_cast<u32>(last);
  const bool whole = ballot(thread < count && static_cast<u32>(word.control) != position) == 0;
  const u64 flags = thread == 0
                        ? last >> 32
                        : continuation_control(thread, count) | (thread + 1 < count ? more_bit : 0);
  return {{Header{flags}.with_index(header_of(word).index()).bits, word.payload},
          whole ? (1U << count) - 1 : 0,
          position};
}

}  // namespace ringlet::detail

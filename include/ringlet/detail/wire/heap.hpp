// A node's heap, from which any worker may take blocks: for the elements of containers, the answers
// of reductions and the subscribers of topics.
//
// A block's size is a power of two. A freed block waits in a stack for its size, whose links lie in
// the blocks, and other blocks come from the heap's unused end. Each shard has its own stacks for
// the small sizes, and every size has several stacks, so that workers seldom meet. The heap grows
// (growth.hpp) only if no stack has a block of the size. If it cannot grow, a larger free block is
// split. Free blocks are never joined.
//
// A worker locks a stack by exchanging its top. The two races:
// - A size's count of free blocks changes just after its stacks do. So a taker may search on for a
//   moment in vain, or miss a block that has only just been freed.
// - Several workers pass the check for room, and then overshoot the end together. If the heap
//   cannot grow, their blocks are abandoned. Those lie past its memory, but for a part of one.
//
// On a GPU a taker does not acquire, so it must write each byte of its block before it reads it.
#pragma once

#include <ringlet/detail/wire/coalesced.hpp>
#include <ringlet/detail/wire/growth.hpp>

namespace ringlet::detail {

/// The free blocks of one size.
struct FreeBlocks {
  static constexpr u32 stacks = 32;
  /// What a top or a link holds, unless it is the address of a block.
  enum : u64 { none = 0, locked = 1 };

  u64 count;  ///< Read as signed.
  u64 tops[stacks];

  RINGLET_DETAIL_INLINE bool any() const { return static_cast<std::int64_t>(observe(count)) > 0; }

  /// Returns a block, or null. The search starts at that stack, and passes only empty ones.
  RINGLET_DETAIL_INLINE std::byte* take(u32 stack) {
    RINGLET_DETAIL_ROLLED
    for (u32 tries = 1; any(); ++tries) {
      u64& top = tops[stack % stacks];
      u64 block = observe(top);
      if (block > locked) {
        block = exchange(top, u64{locked});
        if (block != locked) publish(top, block != none ? observe(link_in(block)) : u64{none});
      }
      if (block > locked) {
        add(count, ~u64{0});
        return writable_bytes_of(link_in(block));
      }
      if (block == none) ++stack;
      if (tries % stacks == 0) back_off();
    }
    return nullptr;
  }

  RINGLET_DETAIL_INLINE void give(std::byte* freed, u32 stack) {
    const auto block = reinterpret_cast<u64>(freed);
    RINGLET_DETAIL_ROLLED
    for (u64& top = tops[stack % stacks];;) {
      const u64 below = exchange(top, u64{locked});
      if (below != locked) {
        publish(link_in(block), below);
        // Releases the link, and the caller's use of the block, to the next taker.
        release_fence();
        publish(top, block);
        return add(count, u64{1});
      }
      back_off();
    }
  }

 private:
  RINGLET_DETAIL_INLINE static u64& link_in(u64 block) {
    return *reinterpret_cast<u64*>(block);  // NOLINT(performance-no-int-to-ptr)
  }
};

struct HeapCounters {
  u64 used;  ///< The bytes before the unused end.
  /// Up to here, a taker may use the end before it searches other shards' stacks. It rises only
  /// after such a search has failed, so blocks that pile up in one shard do not make the heap grow.
  u64 open_end;
  alignas(32) Backing backing;
};

/// A view of the heap, whose memory the host owns. A size class is the base-2 logarithm of a size.
/// `shard` and `stack` may be any numbers, and only say which stacks to prefer.
struct Heap {
  /// The heap's Growth counts items of this size.
  static constexpr u64 item_bytes = 1024;
  /// The smallest block, and the alignment of all.
  static constexpr u32 first_class = 4;
  static constexpr u32 first_shared_class = 12;
  static constexpr u32 end_class = 40;

  std::byte* start;
  HeapCounters* counters;
  FreeBlocks* free_blocks;  ///< Those of the shared classes, and then each shard's.
  Growth* growth;
  u32 shards;
  u32 most_items;

  /// The class of the smallest block that has that many bytes.
  RINGLET_DETAIL_INLINE static u32 class_for(u64 bytes) {
    return bytes <= 1U << first_class ? first_class : bit_width(bytes - 1);
  }

  static constexpr u32 place_of(u32 size_class, u32 shard) {
    return size_class >= first_shared_class
               ? size_class - first_shared_class
               : end_class - first_shared_class + shard * (first_shared_class - first_class) +
                     size_class - first_class;
  }
  /// The length of `free_blocks`.
  static constexpr u32 places_for(u32 shards) { return place_of(first_class, shards); }

  /// Whether it has ever given out half of its limit.
  RINGLET_DETAIL_INLINE bool is_half_used() const {
    return observe(counters->used) >= most_items * item_bytes / 2;
  }

  /// Returns a block of 2^`size_class` bytes, or null. Its bytes have no particular values.
  RINGLET_DETAIL_OUT_OF_LINE std::byte* take(u32 size_class, u32 shard,
                                             u32 stack = own_stack()) const {
    if (size_class >= end_class) return nullptr;
    std::byte* block = blocks_of(size_class, shard).take(stack);
    if (block == nullptr) block = take_unused(size_class, false);
    if (block == nullptr) block = take_from_any_shard(size_class, shard);
    if (block == nullptr) block = take_unused(size_class, true);
    return block != nullptr ? block : split_larger(size_class, shard);
  }

  RINGLET_DETAIL_OUT_OF_LINE void give(std::byte* block, u32 size_class, u32 shard,
                                       u32 stack = own_stack()) const {
    blocks_of(size_class, shard).give(block, stack);
  }

 private:
  /// Blocks from this class on are taken from the end exactly, since few workers want them at once.
  static constexpr u32 first_exact_class = 17;

  RINGLET_DETAIL_INLINE static u32 own_stack() {
#ifdef __CUDACC_RTC__
    return threadIdx.x;
#else
    return 0;
#endif
  }

  RINGLET_DETAIL_INLINE FreeBlocks& blocks_of(u32 size_class, u32 shard) const {
    return free_blocks[place_of(size_class, shard % shards)];
  }

  /// Whether the heap has that many bytes, once it has grown as far as it can.
  RINGLET_DETAIL_INLINE bool reaches(u64 bytes) const {
    const u64 items = (bytes + item_bytes - 1) / item_bytes;
    if (items > most_items) return false;
    Backing& backing = counters->backing;
    return backing.covers(static_cast<u32>(items - 1)) ||
           backing.await(static_cast<u32>(items), growth);
  }

  RINGLET_DETAIL_OUT_OF_LINE std::byte* take_unused(u32 size_class, bool may_grow) const {
    const u64 size = u64{1} << size_class;
    u64 first = 0;
    RINGLET_DETAIL_ROLLED
    for (;; back_off(1000)) {
      first = observe(counters->used);
      if (may_grow ? !reaches(first + size) : first + size > observe(counters->open_end))
        return nullptr;
      if (size_class < first_exact_class || replace(counters->used, first, first + size)) break;
    }
    if (may_grow) raise_to(counters->open_end, observe(counters->backing.items) * item_bytes);
    if (size_class < first_exact_class) {
      const CoalescedThreads threads{size};
      if (threads.leads()) first = fetch_add(counters->used, size * threads.size());
      first = threads.from_leader(first) + size * threads.rank();
    }
    counters->backing.ask_ahead(first / item_bytes, (first + size) / item_bytes, growth);
    return reaches(first + size) ? start + first : nullptr;
  }

  RINGLET_DETAIL_OUT_OF_LINE std::byte* take_from_any_shard(u32 size_class, u32 first) const {
    RINGLET_DETAIL_ROLLED
    for (u32 i = 0; i < (size_class < first_shared_class ? shards : 1); ++i) {
      if (std::byte* block = blocks_of(size_class, first + i).take(own_stack())) return block;
    }
    return nullptr;
  }

  RINGLET_DETAIL_COLD std::byte* split_larger(u32 size_class, u32 shard) const {
    RINGLET_DETAIL_ROLLED
    for (u32 larger = size_class + 1; larger < end_class; ++larger) {
      std::byte* block = take_from_any_shard(larger, shard);
      if (block == nullptr) continue;
      while (larger-- != size_class) give(block + (u64{1} << larger), larger, shard);
      return block;
    }
    return nullptr;
  }
};

/// A block that the host takes or gives back.
struct HeapBlock {
  std::byte* address;  ///< Null for one to take, and afterwards if there was no room.
  u32 size_class;
};

/// Has the node take or give back some blocks for the host. The list lies in node memory.
struct HeapJob {
  static constexpr u32 block_threads = 128;

  Heap heap;
  HeapBlock* blocks;
  u32 count;

  RINGLET_DETAIL_INLINE void run(u32 number) const {
    HeapBlock& block = blocks[number];
    const u32 shard = number / FreeBlocks::stacks;
    if (block.address != nullptr) return heap.give(block.address, block.size_class, shard);
    block.address = heap.take(block.size_class, shard);
  }
};

}  // namespace ringlet::detail

// A node's memory for the answers of reductions, from which any worker may take blocks.
//
// A block's size is a power of two. A freed one waits on the stack for its size, and others come
// from the heap's unused end. On a GPU, only the start of the heap has memory behind it, and a
// worker that needs more asks the host and waits.
//
// Each stack is a Treiber stack, whose links lie in the free blocks. The race: a block is taken and
// freed again between a taker's read of its link and the taker's compare-and-swap. The top of the
// stack therefore has a count of changes beside the block's number.
#pragma once

#include <ringlet/detail/wire/arena.hpp>

namespace ringlet::detail {

struct HeapCounters {
  static constexpr u32 size_classes = 40;

  u64 used;  ///< The bytes before the unused end.
  /// For each size, a count of changes above the top block's offset in units, plus one.
  u64 tops[size_classes];
};

/// A view of the heap, whose memory the host owns. A block is named by its offset.
struct Heap {
  static constexpr u64 unit_bytes = 256;
  static constexpr u64 no_block = ~u64{0};

  std::byte* start;
  HeapCounters* counters;
  u64 first_bytes;      ///< How many had memory behind them at first.
  ArenaGrowth* growth;  ///< Null unless the heap grows while a lease runs.

  /// The base-2 logarithm of the size of the smallest block that has that many bytes.
  RINGLET_DETAIL_INLINE static u32 class_for(u64 bytes) {
    return bit_width((bytes < unit_bytes ? unit_bytes : bytes) - 1);
  }

  /// Returns a block of 2^`size_class` bytes, or `no_block`. Its bytes have no particular values.
  RINGLET_DETAIL_OUT_OF_LINE u64 take(u32 size_class) const {
    if (size_class >= HeapCounters::size_classes) return no_block;
    u64& top = counters->tops[size_class];
    for (u64 seen = observe(top); static_cast<u32>(seen) != 0; seen = observe(top)) {
      const u64 block = (static_cast<u32>(seen) - 1) * unit_bytes;
      if (replace(top, seen, next_top(seen, observe(link_in(block))))) return block;
    }
    for (;;) {
      const u64 used = observe(counters->used);
      const u64 end = used + (u64{1} << size_class);
      if (!reaches(end)) return no_block;
      if (replace(counters->used, used, end)) return used;
    }
  }

  RINGLET_DETAIL_OUT_OF_LINE void give(u64 block, u32 size_class) const {
    u64& top = counters->tops[size_class];
    for (;;) {
      const u64 seen = observe(top);
      publish(link_in(block), static_cast<u32>(seen));
      // Releases the link, and the caller's use of the block, to the next taker.
      fence<Scope::node>();
      if (replace(top, seen, next_top(seen, static_cast<u32>(block / unit_bytes) + 1))) return;
    }
  }

 private:
  /// A taker may read this word of a block that is in use, so the user must leave it alone.
  RINGLET_DETAIL_INLINE u32& link_in(u64 block) const {
    return *reinterpret_cast<u32*>(start + block);
  }

  static constexpr u64 next_top(u64 top, u32 block) { return ((top >> 32) + 1) << 32 | block; }

  /// Whether that many bytes have memory behind them, once the host has added what it can.
  RINGLET_DETAIL_INLINE bool reaches(u64 bytes) const {
    if (bytes <= first_bytes || growth == nullptr) return bytes <= first_bytes;
    const u64 began = node_nanoseconds();
    for (u32 asked = 0;; back_off(4000)) {
      const u32 words = observe<Scope::system>(growth->words);
      if (bytes <= u64{words} * sizeof(Word)) return true;
      if (asked == words && (observe<Scope::system>(growth->refused) == words ||
                             node_nanoseconds() - began > growth_patience_nanoseconds))
        return false;
      if (asked == words) continue;
      publish<Scope::system>(growth->refused, 0U);
      fence<Scope::system>();
      publish<Scope::system>(growth->outgrown, asked = words);
    }
  }
};

}  // namespace ringlet::detail

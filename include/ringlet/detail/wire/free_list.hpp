// A fixed stock of things that any worker may take and give back: pages, timers, a pool's slots.
#pragma once

#include <ringlet/detail/wire/platform.hpp>

namespace ringlet::detail {

struct alignas(128) FreeCounters {
  u32 returned;  ///< In the ring and not reserved. Signed: it dips while a taker is being refused.
  u32 taken;
  u32 given;
  u32 fresh;  ///< How many have ever been taken. It may overshoot the capacity.
};

/// A view. Each thing is a value other than zero.
struct FreeList {
  u64* cells;  ///< A ring of returned things, filled and emptied by ticket.
  FreeCounters* counters;
  u32 mask;
  u32 capacity;

  /// A returned thing, else `name(n)` for the first `n` that was never used, else zero. Returned
  /// ones may still be in cache, and keep the memory that is ever touched near the peak need.
  template <class Name>
  RINGLET_DETAIL_INLINE u64 take(Name name) const {
    bool reserved = false;
    // A dip hides no more things than there are takers who will look again.
    while (!reserved && static_cast<i32>(observe(counters->returned)) > 0) {
      reserved = static_cast<i32>(fetch_add(counters->returned, 0U - 1)) > 0;
      if (!reserved) add(counters->returned, 1U);
    }
    if (reserved) return take_reserved();
    if (observe(counters->fresh) >= capacity) return 0;
    const u32 n = fetch_add(counters->fresh, 1);
    return n < capacity ? name(n) : 0;
  }

  /// Releases what the giver did with the thing to its next taker.
  RINGLET_DETAIL_INLINE void give(u64 thing) const {
    add(counters->returned, 1U);
    u64& cell = cells[fetch_add(counters->given, 1) & mask];
    while (!fill_cell(cell, thing)) let_others_run();
  }

  RINGLET_DETAIL_INLINE u32 ever_used() const {
    const u32 fresh = observe(counters->fresh);
    return fresh < capacity ? fresh : capacity;
  }

  // A taker or a giver waits only for one that holds a ticket for the same cell and is about to use
  // it. Any thing will do, so it does not matter who gets which.
  RINGLET_DETAIL_INLINE u64 take_reserved() const {
    u64& cell = cells[fetch_add(counters->taken, 1) & mask];
    for (;;) {
      if (const u64 thing = take_cell(cell)) return thing;
      let_others_run();
    }
  }
};

}  // namespace ringlet::detail

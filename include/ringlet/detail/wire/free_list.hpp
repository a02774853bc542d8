// A fixed stock of items that any worker of a node may take and give back: pages, timer and monitor
// records, and the places in a pool or a keyed group.
//
// Items that were never used come from a counter. Returned items wait in a ring of cells, which
// givers fill and takers empty by ticket. A taker first reserves an item by decrementing
// `returned`, so it draws a ticket only if an item is there or on its way. The three races:
// - Several takers decrement `returned` for its last item. Those that lose add their one back and
//   look again. Meanwhile the count reads low, but it hides no more items than there are takers who
//   will look again.
// - A taker reaches its cell before the giver has filled it, or a giver before the cell's last item
//   was taken. It waits only for a worker that holds a ticket for that cell and is about to use it.
// - Workers whose tickets are a lap apart meet at one cell. Any item will do, so it does not matter
//   who gets which.
#pragma once

#include <ringlet/detail/wire/platform.hpp>

namespace ringlet::detail {

struct alignas(128) FreeCounters {
  /// The items in the ring that no taker has reserved. It is read as signed, since it may dip below
  /// zero while a taker is being refused.
  u32 returned;
  u32 taken;  ///< The takers' next ticket.
  u32 given;  ///< The givers' next ticket.
  u32 fresh;  ///< How many unused items have been taken. It may overshoot the capacity.
};

/// A view of a free list, whose memory the host owns. An item is any value other than zero.
struct FreeList {
  u64* cells;  ///< The ring of returned items. An empty cell is zero.
  FreeCounters* counters;
  u32 mask;
  u32 capacity;

  /// Takes a returned item, or else `name(n)` for the first `n` that was never used. Returns zero
  /// if there is neither. Returned items go first because they may still be in cache, and because
  /// that keeps the memory that is ever touched near the peak need.
  template <class Name>
  RINGLET_DETAIL_INLINE u64 take(Name name) const {
    bool reserved = false;
    // A taker that loses the race looks again, since its own decrement may have hidden an item.
    while (!reserved && static_cast<i32>(observe(counters->returned)) > 0) {
      reserved = static_cast<i32>(fetch_add(counters->returned, 0U - 1)) > 0;
      if (!reserved) add(counters->returned, 1U);
    }
    if (reserved) return take_reserved();
    if (observe(counters->fresh) >= capacity) return 0;
    const u32 n = fetch_add(counters->fresh, 1);
    return n < capacity ? name(n) : 0;
  }

  /// Gives an item back. The release in `fill_cell` pairs with the `take_cell` in `take_reserved`.
  /// On a GPU that is no acquire, so the next taker must write the item's memory before reading it.
  RINGLET_DETAIL_INLINE void give(u64 thing) const {
    add(counters->returned, 1U);
    u64& cell = cells[fetch_add(counters->given, 1) & mask];
    while (!fill_cell(cell, thing)) back_off();
  }

  RINGLET_DETAIL_INLINE u32 ever_used() const {
    const u32 fresh = observe(counters->fresh);
    return fresh < capacity ? fresh : capacity;
  }

  // Takes an item that the caller has reserved, and waits if its giver has yet to fill the cell.
  RINGLET_DETAIL_INLINE u64 take_reserved() const {
    u64& cell = cells[fetch_add(counters->taken, 1) & mask];
    for (;;) {
      if (const u64 thing = take_cell(cell)) return thing;
      back_off();
    }
  }
};

}  // namespace ringlet::detail

// A fixed stock of items that any worker of a node may take and give back: pages, timer and monitor
// records, and the places in a pool or a keyed group.
//
// Items that were never used come from a counter. Returned items wait in a ring of cells, which
// givers fill and takers empty by ticket. A taker first reserves an item by decrementing
// `returned`, so it draws a ticket only if an item is there or on its way. The threads of a warp
// that take or give together share their atomics, which would otherwise bound the rate. The three
// races:
// - Several takers decrement `returned` for its last item. Those that lose add the shortfall back
//   and look again. Meanwhile the count reads low, but it hides no more items than those takers
//   will look for.
// - A taker reaches its cell before the giver has filled it, or a giver before the cell's last item
//   was taken. It waits only for a worker that holds a ticket for that cell and is about to use it.
// - Workers whose tickets are a lap apart meet at one cell. Any item will do, so it does not matter
//   who gets which.
#pragma once

#include <ringlet/detail/wire/coalesced.hpp>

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
    const CoalescedThreads threads{reinterpret_cast<u64>(counters)};
    const Taking taking = threads.from_leader(threads.leads() ? reserve(threads.size()) : Taking{});
    const u32 rank = threads.rank();
    if (rank < taking.returned) return take_returned(taking.ticket + rank);
    const u32 n = taking.fresh + rank - taking.returned;
    return n < capacity ? name(n) : 0;
  }

  /// Gives an item back. The release in `fill_cell` pairs with the `take_cell` in `take_returned`.
  /// On a GPU that is no acquire, so the next taker must write the item's memory before reading it.
  RINGLET_DETAIL_INLINE void give(u64 thing) const {
    const CoalescedThreads threads{reinterpret_cast<u64>(counters)};
    u32 ticket = 0;
    if (threads.leads()) {
      add(counters->returned, threads.size());
      ticket = fetch_add(counters->given, threads.size());
    }
    u64& cell = cells[(threads.from_leader(ticket) + threads.rank()) & mask];
    while (!fill_cell(cell, thing)) back_off();
  }

  RINGLET_DETAIL_INLINE u32 ever_used() const {
    const u32 fresh = observe(counters->fresh);
    return fresh < capacity ? fresh : capacity;
  }

  /// Items that have been reserved: that many returned ones from `ticket` on, and then unused ones
  /// from `fresh` on.
  struct Taking {
    u32 returned;
    u32 ticket;
    u32 fresh;
  };

  RINGLET_DETAIL_INLINE Taking reserve(u32 count) const {
    Taking taking{0, 0, capacity};
    // A taker that loses the race looks again, since its own decrement may have hidden an item.
    while (taking.returned<count&& static_cast<i32>(observe(counters->returned))> 0) {
      const u32 wanted = count - taking.returned;
      const auto before = static_cast<i32>(fetch_add(counters->returned, 0U - wanted));
      const u32 found = before <= 0 ? 0 : static_cast<u32>(before);
      if (found < wanted) add(counters->returned, wanted - found);
      taking.returned += found < wanted ? found : wanted;
    }
    if (taking.returned != 0) taking.ticket = fetch_add(counters->taken, taking.returned);
    if (taking.returned < count && observe(counters->fresh) < capacity)
      taking.fresh = fetch_add(counters->fresh, count - taking.returned);
    return taking;
  }

  /// Takes the item for that ticket, and waits if its giver has yet to fill the cell.
  RINGLET_DETAIL_INLINE u64 take_returned(u32 ticket) const {
    u64& cell = cells[ticket & mask];
    for (;;) {
      if (const u64 thing = take_cell(cell)) return thing;
      back_off();
    }
  }
};

}  // namespace ringlet::detail

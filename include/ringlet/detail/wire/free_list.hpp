// A stock of items that any worker of a node may take and give back: pages, timer and monitor
// records, and the places in a pool or a keyed group. The stock may grow; see growth.hpp.
//
// Items that were never used come from a counter. Returned items wait in a stack of cells, so only
// as many cells are touched as items were ever used. One atomic moves the top of the stack, and so
// names the cells that a giver is to fill or a taker to empty. A taker first reserves an item by
// decrementing a second count, so it moves the top only if an item is there or on its way. The
// threads of a warp that take or give together share their atomics, which would otherwise bound the
// rate. The three races:
// - Several takers reserve the last item. Those that lose add the shortfall back and look again.
//   Meanwhile the count reads low, but it hides no more items than those takers will look for.
// - A taker reaches its cell before the giver has filled it, or a giver before the cell's last item
//   was taken. It waits only for a worker that has been sent to that cell and is about to use it.
// - Several givers and takers meet at one cell. Any item will do, so it does not matter who gets
//   which.
#pragma once

#include <ringlet/detail/wire/coalesced.hpp>
#include <ringlet/detail/wire/growth.hpp>

namespace ringlet::detail {

struct alignas(128) FreeCounters {
  /// The lower half is the stack's height. The upper half counts the items in it that no taker has
  /// reserved. That is read as signed, since it may dip below zero while a taker is being refused.
  u64 stack;
  u32 fresh;  ///< How many unused items have been taken. It may overshoot the capacity.
  alignas(32) Backing backing;

  static constexpr u64 one_unreserved = u64{1} << 32;

  /// The counters of a list at rest.
  static constexpr FreeCounters of(u32 returned, u32 fresh, u32 backed) {
    return {returned * (one_unreserved + 1), fresh, {.items = backed}};
  }
  constexpr u32 returned() const { return static_cast<u32>(stack); }
};

/// A view of a free list, whose memory the host owns. An item is any value other than zero.
struct FreeList {
  u64* cells;  ///< The stack of returned items. An empty cell is zero.
  FreeCounters* counters;
  Growth* growth;  ///< Null if all the items have their memory from the start.
  u32 capacity;

  /// Takes a returned item, or else `name(n)` for the first `n` that was never used. Returns zero
  /// if there is neither. Returned items go first because they may still be in cache, and because
  /// that keeps the memory that is ever touched near the peak need.
  template <class Name>
  RINGLET_DETAIL_INLINE u64 take(Name name) const {
    const CoalescedThreads threads{reinterpret_cast<u64>(counters)};
    const Taking taking = threads.from_leader(threads.leads() ? reserve(threads.size()) : Taking{});
    const u32 rank = threads.rank();
    if (rank < taking.returned) return take_returned(taking.top - 1 - rank);
    const u32 n = taking.fresh + rank - taking.returned;
    return has_room_for(n) ? name(n) : 0;
  }

  /// Gives an item back. The release in `fill_cell` pairs with the `take_cell` in `take_returned`.
  /// On a GPU that is no acquire, so the next taker must write the item's memory before reading it.
  RINGLET_DETAIL_INLINE void give(u64 thing) const {
    const CoalescedThreads threads{reinterpret_cast<u64>(counters)};
    u32 top = 0;
    if (threads.leads()) {
      top = static_cast<u32>(
          fetch_add(counters->stack, threads.size() * (FreeCounters::one_unreserved + 1)));
    }
    u64& cell = cells[threads.from_leader(top) + threads.rank()];
    while (!fill_cell(cell, thing)) back_off();
  }

  /// Whether the `n`th item has memory, as every item that has been taken does.
  RINGLET_DETAIL_INLINE bool covers(u32 n) const {
    return growth == nullptr || counters->backing.covers(n);
  }

  RINGLET_DETAIL_INLINE u32 ever_used() const {
    return used_among(observe(counters->fresh), observe(counters->backing.items));
  }
  constexpr u32 used_among(u32 fresh, u32 backed) const {
    const u32 most = backed < capacity ? backed : capacity;
    return fresh < most ? fresh : most;
  }

 private:
  /// Items that have been reserved: that many returned ones below `top`, and then unused ones from
  /// `fresh` on.
  struct Taking {
    u32 returned;
    u32 top;
    u32 fresh;
  };

  static constexpr i32 unreserved_in(u64 stack) { return static_cast<i32>(stack >> 32); }

  RINGLET_DETAIL_INLINE bool has_room_for(u32 n) const {
    return n < capacity && (covers(n) || counters->backing.await(n + 1, growth));
  }

  RINGLET_DETAIL_INLINE Taking reserve(u32 count) const {
    constexpr u64 one = FreeCounters::one_unreserved;
    Taking taking{0, 0, capacity};
    // A taker that loses the race looks again, since its own decrement may have hidden an item.
    while (taking.returned != count && unreserved_in(observe(counters->stack)) > 0) {
      const u32 wanted = count - taking.returned;
      const i32 before = unreserved_in(fetch_add(counters->stack, 0 - wanted * one));
      const u32 found = before <= 0 ? 0 : static_cast<u32>(before);
      if (found < wanted) add(counters->stack, (wanted - found) * one);
      taking.returned += found < wanted ? found : wanted;
    }
    if (taking.returned != 0)
      taking.top = static_cast<u32>(fetch_add(counters->stack, 0 - u64{taking.returned}));
    if (taking.returned == count || !has_room_for(observe(counters->fresh))) return taking;
    taking.fresh = fetch_add(counters->fresh, count - taking.returned);
    counters->backing.ask_ahead(taking.fresh, taking.fresh + count - taking.returned, growth);
    return taking;
  }

  /// Takes the item from that cell, and waits if its giver has yet to fill it.
  RINGLET_DETAIL_INLINE u64 take_returned(u32 place) const {
    for (;;) {
      if (const u64 thing = take_cell(cells[place])) return thing;
      back_off();
    }
  }
};

}  // namespace ringlet::detail

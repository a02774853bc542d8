// How a worker gets more memory for a table while a lease runs.
//
// A growing table is a reserved range of addresses, of which only the start has memory behind it.
// So its items never move. The host adds memory when a worker asks (growing_arrays.hpp).
//
// One worker at a time talks to the host, under a lock, and the others wait for its answer in node
// memory. The race: the host answers an old request with a refusal just as a new one is made. The
// worker then gives up once, and asks again a little later.
#pragma once

#include <ringlet/detail/wire/platform.hpp>

namespace ringlet::detail {

/// What a node and the host exchange about a table's size. It lies in host memory, and its first
/// three fields are numbers of items.
struct Growth {
  u32 items;     ///< How many have memory behind them.
  u32 outgrown;  ///< A worker copies `items` here to ask for more.
  u32 refused;   ///< The host copies `items` here if it can add none. A new request clears it.
  void* grower;  ///< The ArrayGrower, which only the host uses.
  void (*serve)(Growth&);  ///< On the CPU, the worker that asks calls this to get its answer.
};

/// A request for memory counts as refused after this long, in case the driver is holding up the
/// host.
inline constexpr u64 growth_patience_nanoseconds = 5'000'000'000;
/// A refusal holds for this long, so that workers do not each wait for the host.
inline constexpr u64 refusal_nanoseconds = 20'000'000;

RINGLET_DETAIL_INLINE bool is_recent(u64 time) {
  return time != 0 && node_nanoseconds() - time < refusal_nanoseconds;
}

/// Asks for more than `items`, and does not wait for the answer.
RINGLET_DETAIL_INLINE void request_growth(Growth& growth, u32 items) {
  publish<Scope::system>(growth.refused, 0U);
  fence<Scope::system>();
  publish<Scope::system>(growth.outgrown, items);
#ifndef __CUDACC_RTC__
  growth.serve(growth);
#endif
}

/// What a node's workers know of a table's size. It lies in node memory.
struct Backing {
  u32 items;   ///< At least this many have memory behind them.
  u32 asking;  ///< The lock of the worker that talks to the host.
  u64 refused_at;

  /// Whether the item with that number has memory behind it.
  RINGLET_DETAIL_INLINE bool covers(u32 item) const {
    // The count only rises, so an old value from the L1 cache is usually enough.
    return (on_gpu && item < read_table(items)) || item < observe(items);
  }

  /// Returns whether that many items have memory, once the host has added what it can.
  RINGLET_DETAIL_OUT_OF_LINE bool await(u32 wanted, Growth* growth) {
    for (; wanted > observe(items); back_off(4000)) {
      if (growth == nullptr || is_recent(observe(refused_at))) return false;
      if (exchange(asking, 1U) != 0) continue;
      if (!is_recent(observe(refused_at)) && !ask(wanted, *growth))
        publish(refused_at, node_nanoseconds());
      fence<Scope::node>();
      publish(asking, 0U);
    }
    return true;
  }

  /// Asks early if the items from `first` up to `end` cross three quarters of the table, so that a
  /// GPU seldom waits.
  RINGLET_DETAIL_INLINE void ask_ahead(u64 first, u64 end, Growth* growth) const {
    if (!on_gpu || growth == nullptr) return;
    const u32 known = observe(items);
    if (const u32 mark = known - known / 4; first < mark && end >= mark)
      publish<Scope::system>(growth->outgrown, known);
  }

 private:
  RINGLET_DETAIL_INLINE bool ask(u32 wanted, Growth& growth) {
    u64 asked_at = 0;
    for (u32 asked = 0;; back_off(4000)) {
      const u32 has = observe<Scope::system>(growth.items);
      publish(items, has);
      if (wanted <= has) return true;
      if (asked != has) {
        asked_at = node_nanoseconds();
        request_growth(growth, asked = has);
      } else if (observe<Scope::system>(growth.refused) == has ||
                 node_nanoseconds() - asked_at > growth_patience_nanoseconds) {
        return false;
      }
    }
  }
};

}  // namespace ringlet::detail

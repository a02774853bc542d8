// How a worker gets more memory for a table while a lease runs.
//
// A growing table is a reserved range of addresses, of which only the start has memory behind it.
// So its items never move. The host adds memory when a worker asks (growing_arrays.hpp).
//
// One worker at a time talks to the host, under a lock, and the others wait for its answer in node
// memory.
//
// New memory on a GPU is not zero, and the host cannot clear it: CUDA holds back copies and
// launches while any thread is in a call such as `cudaFree`, which in turn waits for the lease. So
// the lock's holder has the next stretch cleared. It offers a ticket for each chunk, and every
// waiting worker takes tickets. The races:
// - The host answers an old request with a refusal just as a new one is made. The worker then gives
//   up once, and asks again a little later.
// - An early request that is out of date overwrites a real one. So a real one is repeated.
// - A worker sees a ticket of one stretch, and takes one of the next. It reads the stretch's bounds
//   only once it has a ticket, and they cannot change until it has finished.
#pragma once

#include <ringlet/detail/wire/platform.hpp>

namespace ringlet::detail {

/// The size of an array of that many items. It has a little more than they take, so that it may be
/// read in whole blocks of them.
constexpr u64 array_bytes(u64 items, u64 item_bits) {
  return (items * item_bits + 127) / 128 * sizeof(Word) + 256;
}

/// What a node and the host exchange about a table's size. It lies in host memory, and its first
/// five fields are numbers of items.
struct Growth {
  static constexpr u32 most_arrays = 12;
  struct Array {
    u64 address;
    u64 item_bits;
  };

  u32 items;    ///< How many are ready for use.
  u32 mapped;   ///< How many have memory behind them.
  u32 reached;  ///< A worker puts `items` here. If that is near `mapped`, the host maps more.
  u32 refused;  ///< The host copies `mapped` here if it can add none. A new request clears it.
  u32 chunk;    ///< How many a worker clears at a time, or zero if the host raises `items` itself.
  u32 array_count;
  Array arrays[most_arrays];
  void* grower;            ///< The ArrayGrower, which only the host uses.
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
  publish<Scope::system>(growth.reached, items);
#ifndef __CUDACC_RTC__
  growth.serve(growth);
#endif
}

/// What a node's workers know of a table's size. It lies in node memory.
struct Backing {
  u32 items = 0;   ///< At least this many are ready for use.
  u32 asking = 0;  ///< The lock of the worker that talks to the host.
  u64 refused_at = 0;
  // These are for the stretch that is being cleared, which starts at `items`.
  u32 stretch_end = 0;
  u32 tickets = 0;  ///< Read as signed.
  u64 cleared = 0;  ///< How many of its chunks are done.

  /// Whether the item with that number has memory behind it.
  RINGLET_DETAIL_INLINE bool covers(u32 item) const {
    // The count only rises, so an old value from the L1 cache is usually enough.
    return (on_gpu && item < read_table(items)) || item < observe(items);
  }

  /// Returns whether that many items have memory, once the host has added what it can.
  RINGLET_DETAIL_OUT_OF_LINE bool await(u32 wanted, Growth* growth) {
    for (; wanted > observe(items); back_off(2000)) {
      if (growth == nullptr || is_recent(observe(refused_at))) return false;
      clear_chunks(*growth);
      if (observe(asking) != 0 || exchange(asking, 1U) != 0) continue;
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
      publish<Scope::system>(growth->reached, known);
  }

 private:
  static constexpr u32 chunks_in_stretch = 128;

  RINGLET_DETAIL_INLINE bool ask(u32 wanted, Growth& growth) {
    // Acquires `growth.items` from the last holder of the lock.
    acquire_fence();
    u64 asked_at = 0;
    for (u32 asked = 0, looks = 1;; back_off(4000), ++looks) {
      u32 has = observe<Scope::system>(growth.items);
      publish(items, has);
      while (wanted > has && clear_stretch(growth)) has = observe(items);
      if (wanted <= has) return true;
      if (asked != has) {
        asked_at = node_nanoseconds();
        request_growth(growth, asked = has);
      } else if (observe<Scope::system>(growth.refused) == has ||
                 node_nanoseconds() - asked_at > growth_patience_nanoseconds) {
        return false;
      } else if (looks % 1024 == 0) {
        publish<Scope::system>(growth.reached, has);
      }
    }
  }

  /// Makes more of the mapped items ready, and returns whether there were any.
  RINGLET_DETAIL_INLINE bool clear_stretch(Growth& growth) {
    const u32 first = observe(items);
    const u32 chunk = observe<Scope::system>(growth.chunk);
    const u32 spare = observe<Scope::system>(growth.mapped) - first;
    if (chunk == 0 || spare == 0) return false;
    const u32 count = spare < chunk * chunks_in_stretch ? spare : chunk * chunks_in_stretch;
    const u32 chunks = (count + chunk - 1) / chunk;
    publish(stretch_end, first + count);
    publish(cleared, u64{0});
    // Releases the bounds to the takers of tickets. It pairs with the first fence in
    // `clear_chunks`.
    fence<Scope::node>();
    exchange(tickets, chunks);
    for (clear_chunks(growth); observe(cleared) != chunks;) back_off(200);
    publish<Scope::system>(growth.items, first + count);
    publish<Scope::system>(growth.reached, first + count);
    // Passes the zeros on from the second fence in `clear_chunks` to whoever sees `items`.
    fence<Scope::system>();
    publish(items, first + count);
    return true;
  }

  RINGLET_DETAIL_OUT_OF_LINE void clear_chunks(const Growth& growth) {
    while (static_cast<i32>(observe(tickets)) > 0) {
      const u32 ticket = fetch_add(tickets, ~0U);
      if (static_cast<i32>(ticket) <= 0) return;
      fence<Scope::node>();
      const u32 chunk = observe<Scope::system>(growth.chunk);
      const u32 first = observe(items) + (ticket - 1) * chunk;
      const u32 left = observe(stretch_end) - first;
      RINGLET_DETAIL_ROLLED
      for (u32 i = 0, count = observe<Scope::system>(growth.array_count); i < count; ++i) {
        const u64 start = observe<Scope::system>(growth.arrays[i].address);
        const u64 bits = observe<Scope::system>(growth.arrays[i].item_bits);
        const u64 end = start + array_bytes(first + (left < chunk ? left : chunk), bits);
        for (u64 at = start + array_bytes(first, bits); at != end; at += sizeof(Word))
          *in_node_memory(reinterpret_cast<Word*>(at)) = {};  // NOLINT(performance-no-int-to-ptr)
      }
      fence<Scope::node>();
      fetch_add(cleared, u64{1});
    }
  }
};

}  // namespace ringlet::detail

// How a shard finds its actors that have an event in a window.
//
// Each actor with pending events has a wakeup: its address, and a tick that is no later than its
// first event. A page of wakeups has a tick that is no later than any of theirs, so a window reads
// only the pages that are due. Ticks are stored inverted, which makes cleared memory mean never.
//
// Each shard has its own wakeups, but on a GPU all of its threads use them at once. They take
// wakeups only while they file events, and give them back only while they run actors. A barrier
// lies between those, so the stack of vacant wakeups is never pushed and popped at once.
#pragma once

#include <ringlet/detail/wire/event.hpp>
#include <ringlet/detail/wire/growth.hpp>

namespace ringlet::detail {

inline constexpr u32 page_wakeups = 256;

struct alignas(128) WakeupBlock {
  static constexpr u32 pages = 8;
  static constexpr u32 size = pages * page_wakeups;

  u64 inverted_ticks[size];
  u64 actors[size];  ///< The bits of each address. Zero once the actor has ended.
  u32 slots[size];   ///< Where each actor's state is, in this node's memory for its group.
  u32 vacant[size];  ///< This block's part of the shard's stack.
  u64 inverted_page_ticks[pages];
};

struct alignas(128) WakeupCounts {
  u32 used;    ///< How many wakeups the shard has ever had at once.
  u32 vacant;  ///< The height of its stack. It is read as signed.
};

/// All of one timeline's wakeups on a node. The shards' blocks alternate in one growing array.
struct WakeupTable {
  WakeupBlock* blocks;
  WakeupCounts* counts;  ///< One for each shard.
  Backing* backing;
  Growth* growth;
  u32 shards;

  static constexpr u64 block_number(u32 shards, u32 shard, u32 wakeup) {
    return u64{wakeup / WakeupBlock::size} * shards + shard;
  }
};

/// Raises a word that only this shard uses.
RINGLET_DETAIL_INLINE void raise_own(u64& to, u64 least) {
  if constexpr (on_gpu) {
    raise_to(to, least);
  } else if (to < least) {
    to = least;
  }
}

RINGLET_DETAIL_INLINE u32 fetch_add_own(u32& to, u32 amount) {
  return on_gpu ? fetch_add(to, amount) : (to += amount) - amount;
}

/// One shard's wakeups.
class Wakeups {
 public:
  RINGLET_DETAIL_INLINE Wakeups(const WakeupTable& table, u32 shard)
      : table_(table), blocks_(table.blocks), shards_(table.shards), shard_(shard) {}

  RINGLET_DETAIL_INLINE u32 pages() const {
    return (observe(counts().used) + page_wakeups - 1) / page_wakeups;
  }
  RINGLET_DETAIL_INLINE u64& inverted_page_tick(u32 page) const {
    return block_of(page * page_wakeups).inverted_page_ticks[page % WakeupBlock::pages];
  }
  RINGLET_DETAIL_INLINE u64& inverted_tick(u32 wakeup) const {
    return block_of(wakeup).inverted_ticks[wakeup % WakeupBlock::size];
  }
  RINGLET_DETAIL_INLINE Header actor(u32 wakeup) const {
    return {block_of(wakeup).actors[wakeup % WakeupBlock::size]};
  }
  RINGLET_DETAIL_INLINE u32 slot(u32 wakeup) const {
    return block_of(wakeup).slots[wakeup % WakeupBlock::size];
  }

  RINGLET_DETAIL_INLINE void assign(u32 wakeup, Header actor, u32 slot) const {
    block_of(wakeup).actors[wakeup % WakeupBlock::size] = actor.bits;
    block_of(wakeup).slots[wakeup % WakeupBlock::size] = slot;
  }

  /// Makes the wakeup no later than that tick.
  RINGLET_DETAIL_INLINE void lower(u32 wakeup, u64 tick) const {
    raise_own(inverted_tick(wakeup), ~tick);
    raise_own(inverted_page_tick(wakeup / page_wakeups), ~tick);
  }

  RINGLET_DETAIL_INLINE void set(u32 wakeup, u64 tick) const {
    publish(inverted_tick(wakeup), ~tick);
    if (tick != never_tick) raise_own(inverted_page_tick(wakeup / page_wakeups), ~tick);
  }

  /// Returns one more than the number of a new wakeup, or zero if there is no memory for it.
  RINGLET_DETAIL_OUT_OF_LINE static u32 take(Wakeups own, Header actor, u32 slot) {
    WakeupCounts& counts = own.counts();
    u32 wakeup = 0;
    if (const u32 height = fetch_add(counts.vacant, ~0U); static_cast<i32>(height) > 0) {
      wakeup = own.vacancy(height - 1);
    } else {
      add(counts.vacant, 1U);
      wakeup = fetch_add(counts.used, 1U);
      const auto block =
          static_cast<u32>(WakeupTable::block_number(own.shards_, own.shard_, wakeup));
      Backing& backing = *own.table_.backing;
      if (!backing.covers(block) && !backing.await(block + 1, own.table_.growth)) {
        add(counts.used, ~0U);
        return 0;
      }
    }
    own.assign(wakeup, actor, slot);
    return wakeup + 1;
  }

  /// Call it only while running a window.
  RINGLET_DETAIL_INLINE void give(u32 wakeup) const {
    publish(inverted_tick(wakeup), u64{0});
    vacancy(fetch_add(counts().vacant, 1U)) = wakeup;
  }

 private:
  RINGLET_DETAIL_INLINE WakeupCounts& counts() const { return table_.counts[shard_]; }
  RINGLET_DETAIL_INLINE WakeupBlock& block_of(u32 wakeup) const {
    return in_node_memory(blocks_)[WakeupTable::block_number(shards_, shard_, wakeup)];
  }
  RINGLET_DETAIL_INLINE u32& vacancy(u32 height) const {
    return block_of(height).vacant[height % WakeupBlock::size];
  }

  const WakeupTable& table_;
  WakeupBlock* blocks_;  ///< With `shards_`, a copy that need not be loaded again after each store.
  u32 shards_;
  u32 shard_;
};

}  // namespace ringlet::detail

// Keeps a broadcast to a pool from reaching the actors that were spawned after it began.
//
// The race: a broadcast enters the shards' queues one part at a time. A handler of an early part
// may spawn an actor on another shard, and that actor may exist before the shard's own part
// arrives.
//
// Each broadcast therefore has a number. The worker that spawns an actor records the last number
// that had begun, as a SpawnOrder, and the actor's shard skips any broadcast up to that number.
//
// The numbers come from two counters. Counter 0 is the pool's own on each node, and any worker that
// splits a broadcast advances it. Counter 1 is the host's, for the broadcasts that the host splits
// itself. The node learns the host's numbers as their first receivers handle them.
#pragma once

#include <ringlet/detail/wire/platform.hpp>

namespace ringlet::detail {

/// A broadcast's number: a bit that says which counter, above `for_peer_bit` and a count of 30
/// bits. It travels in the upper half of the broadcast's token. Zero means none.
struct BroadcastNumber {
  static constexpr u32 count_mask = 0x3FFFFFFF;

  u32 bits = 0;

  /// Draws a number whose count is not zero. `advance()` returns the counter's next value.
  template <class Advance>
  RINGLET_DETAIL_INLINE static BroadcastNumber next(bool by_host, Advance advance) {
    u32 count = 0;
    while (count == 0) count = static_cast<u32>(advance()) & count_mask;
    return {u32{by_host} << 31 | count};
  }

  constexpr u32 counter() const { return bits >> 31; }
  constexpr u32 count() const { return bits & count_mask; }

  /// How far this number is past `other`, a count of the same counter. Negative if it is earlier.
  constexpr i32 past(u64 other) const {
    return static_cast<i32>((bits - static_cast<u32>(other)) << 2) / 4;
  }

  constexpr u64 in_token(u32 end) const { return u64{bits} << 32 | end; }
};

/// For each counter, the last broadcast that had begun when an actor was spawned. Zero is none.
struct SpawnOrder {
  u32 last[2];

  /// Whether the actor gets that broadcast. Only the actor's own shard calls this.
  RINGLET_DETAIL_INLINE bool admits(BroadcastNumber number) {
    u32& count = last[number.counter()];
    if (number.count() == 0 || count == 0) return true;
    if (number.past(count) <= 0) return false;
    // The counter may wrap around during a long life, so the recorded count is moved forward. It
    // stays far behind the counter, since parts of earlier broadcasts may still arrive.
    if (number.past(count) > 1 << 28)
      count = ((number.count() - (1U << 27)) & BroadcastNumber::count_mask) | 1;
    return true;
  }
};

/// The last broadcast that has begun, for each counter of one pool on one node. Any worker may use
/// it.
struct BroadcastCounters {
  u64 begun[2];

  RINGLET_DETAIL_INLINE BroadcastNumber next() {
    return BroadcastNumber::next(false, [&] { return fetch_add(begun[0], u64{1}) + 1; });
  }

  /// Records that a broadcast from the host has begun. Call it before the broadcast's handler. The
  /// fence orders the update before that handler's sends, so `spawn_token` sees it in every spawn
  /// that follows from them.
  RINGLET_DETAIL_INLINE void note_begun(BroadcastNumber number) {
    if (number.counter() == 0) return;
    const u64 known = observe(begun[1]);
    const u64 count =
        known == 0 ? u64{1} << 32 | number.count() : known + static_cast<u64>(number.past(known));
    if (count <= known) return;
    raise_to(begun[1], count);
    fence<Scope::node>();
  }

  /// Returns the SpawnOrder of an actor spawned at this moment, packed as a token. It is zero if
  /// the pool has had no broadcast.
  RINGLET_DETAIL_INLINE u64 spawn_token() const {
    return (observe(begun[0]) & BroadcastNumber::count_mask) |
           (observe(begun[1]) & BroadcastNumber::count_mask) << 32;
  }
};

}  // namespace ringlet::detail

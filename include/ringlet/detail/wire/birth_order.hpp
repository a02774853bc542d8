// Keeps a broadcast to a pool from the actors that were spawned after it began.
//
// A broadcast enters the shards' queues one part at a time, so an actor that an early part leads to
// may be made before a late part arrives. Each broadcast therefore has a number, and a spawn
// records the last that had begun. The numbers come from two counters: the pool's own on each node,
// and the host's, for the broadcasts that the host splits itself. The node learns of the latter as
// their first receivers handle them.
#pragma once

#include <ringlet/detail/wire/platform.hpp>

namespace ringlet::detail {

/// It travels in the upper half of a broadcast's token. Zero is none.
struct BroadcastNumber {
  static constexpr u32 count_mask = 0x7FFFFFFF;

  u32 bits = 0;

  /// `advance()` gives the counter's next value.
  template <class Advance>
  RINGLET_DETAIL_INLINE static BroadcastNumber next(bool by_host, Advance advance) {
    u32 count = 0;
    while (count == 0) count = static_cast<u32>(advance()) & count_mask;
    return {u32{by_host} << 31 | count};
  }

  constexpr u32 counter() const { return bits >> 31; }
  constexpr u32 count() const { return bits & count_mask; }

  /// How far it is past that count of its counter, or before it.
  constexpr i32 past(u64 other) const {
    return static_cast<i32>((bits - static_cast<u32>(other)) << 1) / 2;
  }

  constexpr u64 in_token(u32 end) const { return u64{bits} << 32 | end; }
};

/// For each counter, the last broadcast that had begun when an actor was spawned. Zero is none.
struct BirthOrder {
  u32 last[2];

  /// Whether the actor gets that broadcast.
  RINGLET_DETAIL_INLINE bool admits(BroadcastNumber number) {
    u32& count = last[number.counter()];
    if (number.count() == 0 || count == 0) return true;
    if (number.past(count) <= 0) return false;
    // The counter may wrap around in a long life. Parts of earlier broadcasts may still come, so
    // this stays far behind it.
    if (number.past(count) > 1 << 29)
      count = ((number.count() - (1U << 28)) & BroadcastNumber::count_mask) | 1;
    return true;
  }
};

/// One pool's, on one node. Any worker may use it.
struct BroadcastCounters {
  u64 begun[2];

  RINGLET_DETAIL_INLINE BroadcastNumber next() {
    return BroadcastNumber::next(false, [&] { return fetch_add(begun[0], u64{1}) + 1; });
  }

  /// Call it before the broadcast's handler. The spawns that follow from that come through queues,
  /// and so after this atomic.
  RINGLET_DETAIL_INLINE void note_begun(BroadcastNumber number) {
    if (number.counter() == 0) return;
    const u64 known = observe(begun[1]);
    const u64 count =
        known == 0 ? u64{1} << 32 | number.count() : known + static_cast<u64>(number.past(known));
    if (count <= known) return;
    raise_to(begun[1], count);
    fence<Scope::node>();
  }

  /// As a token, which is a BirthOrder. Zero if the pool has had no broadcast.
  RINGLET_DETAIL_INLINE u64 birth_token() const {
    return (observe(begun[0]) & BroadcastNumber::count_mask) |
           (observe(begun[1]) & BroadcastNumber::count_mask) << 32;
  }
};

}  // namespace ringlet::detail

// A table of deadlines by number, for a node's timers and for the keyed actors that expire.
//
// A deadline is stored as an urgency: the time with its bits flipped, so that an atomic maximum
// finds the earliest and zero means none. Each leaf covers 32 numbers, and holds their earliest
// deadline or an earlier time, so a sweeper reads only the leaves until something is due.
//
// A number's owner, which is its actor's shard, sets its deadline. Each leaf has one sweeper, which
// tells the owners of the due numbers. The three races:
// - An owner sets a deadline during a sweep. The sweeper empties the leaf and then reads the
//   deadlines; the owner stores the deadline and then raises the leaf. With a fence between the two
//   steps on both sides, at least one of them puts the deadline into the leaf.
// - An owner changes a deadline that the sweeper has found due. The sweeper marks it `fired` with a
//   compare-and-swap, which then fails, and puts the new deadline into the leaf.
// - An owner changes a deadline after it has fired. The sweeper's message still arrives, so the
//   owner must check it against its own record.
#pragma once

#include <ringlet/detail/wire/platform.hpp>

namespace ringlet::detail {

inline constexpr u64 never_due = ~u64{0};
inline constexpr u32 deadlines_per_leaf = 32;

constexpr u32 leaves_for(u32 deadlines) {
  return (deadlines + deadlines_per_leaf - 1) / deadlines_per_leaf;
}

struct Deadlines {
  /// The urgency of a number whose owner has been told that it is due. Zero means no deadline, and
  /// any other urgency is a deadline with its bits flipped.
  static constexpr u64 fired = 1;

  u64* inverted_deadlines;
  u64* leaves;

  // For the owner.

  RINGLET_DETAIL_INLINE void schedule(u32 number, u64 due) const {
    // The leaf already covers a deadline that is put off.
    if (~due > exchange(inverted_deadlines[number], ~due)) raise_leaf(number, ~due);
  }

  RINGLET_DETAIL_INLINE void clear(u32 number) const {
    publish(inverted_deadlines[number], u64{0});
  }

  // For any worker.

  /// Call this after storing the number's urgency. The fence pairs with the first one in `sweep`.
  RINGLET_DETAIL_INLINE void raise_leaf(u32 number, u64 urgency) const {
    release_fence();
    raise_to(leaves[number / deadlines_per_leaf], urgency);
  }

  /// Returns the earliest deadline, or an earlier time, among every `step`th leaf from `first` up
  /// to `end`.
  RINGLET_DETAIL_INLINE u64 earliest(u32 first, u32 end, u32 step) const {
    u64 most = 0;
    for (u32 leaf = first; leaf < end; leaf += step) {
      const u64 urgency = observe(leaves[leaf]);
      if (urgency > most) most = urgency;
    }
    return ~most;
  }

  // For the one sweeper that has the leaf.

  RINGLET_DETAIL_INLINE bool is_due(u32 leaf, u64 now) const {
    return observe(leaves[leaf]) >= ~now;
  }

  /// Calls `tell(number)` for each number that is due. If `tell` returns false, the number stays
  /// due.
  template <class Tell>
  RINGLET_DETAIL_INLINE void sweep(u32 leaf, u64 now, Tell tell) const {
    take_cell(leaves[leaf]);
    fence<Scope::node>();
    u64* first = inverted_deadlines + std::size_t{leaf} * deadlines_per_leaf;
    u64 left = 0;
    u32 due = 0;
    RINGLET_DETAIL_UNROLL
    for (u32 i = 0; i < deadlines_per_leaf; ++i) {
      const u64 urgency = observe(first[i]);
      if (urgency >= ~now) {
        due |= 1U << i;
      } else if (urgency > left) {
        left = urgency;
      }
    }
    for (u32 i = 0; due != 0; ++i, due >>= 1) {
      // Each thread finds its next due number in this loop, so that a warp's threads then send
      // together.
      for (; (due & 1) == 0; due >>= 1) ++i;
      const u64 urgency = observe(first[i]);
      if (urgency < ~now || !replace(first[i], urgency, fired)) {
        if (const u64 changed = observe(first[i]); changed > left) left = changed;
        continue;
      }
      // Acquires the owner's address. It pairs with the fence before the deadline was set, in
      // `TimerTable::open` or `join_bucket`.
      fence<Scope::node>();
      if (tell(leaf * deadlines_per_leaf + i)) continue;
      if (replace(first[i], fired, urgency)) left = urgency > left ? urgency : left;
    }
    if (left > fired) raise_to(leaves[leaf], left);
  }
};

}  // namespace ringlet::detail

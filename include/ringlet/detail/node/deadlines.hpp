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

  /// Marks the leaf's due numbers as `fired`, and returns a bit for each. The caller must tell
  /// their owners, or else `put_back` the numbers.
  RINGLET_DETAIL_INLINE u32 sweep(u32 leaf, u64 now) const {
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
    u32 marked = 0;
    RINGLET_DETAIL_ROLLED
    while (due != 0) {
      // The loads of several numbers travel together, and then their swaps do.
      constexpr u32 together = 4;
      u32 bits[together]{};
      u64 urgencies[together];
      const auto deadline = [&](u32 k) -> u64& { return first[bit_width(bits[k]) - 1]; };
      RINGLET_DETAIL_UNROLL
      for (u32 k = 0; k < together; ++k, due &= due - 1) {
        bits[k] = due & (0 - due);
        urgencies[k] = bits[k] != 0 ? observe(deadline(k)) : 0;
      }
      RINGLET_DETAIL_UNROLL
      for (u32 k = 0; k < together; ++k) {
        if (urgencies[k] >= ~now && replace(deadline(k), urgencies[k], fired)) marked |= bits[k];
      }
      RINGLET_DETAIL_UNROLL
      for (u32 k = 0; k < together; ++k) {
        const u64 changed = (bits[k] & ~marked) != 0 ? observe(deadline(k)) : 0;
        if (changed > left) left = changed;
      }
    }
    if (left > fired) raise_to(leaves[leaf], left);
    // Acquires the owners' addresses. It pairs with the fence before each deadline was set, in
    // `TimerTable::open` or `join_bucket`.
    if (marked != 0) acquire_fence();
    return marked;
  }

  /// Makes a number that `sweep` has marked due again, unless its owner has changed it since.
  RINGLET_DETAIL_INLINE void put_back(u32 number, u64 now) const {
    if (replace(inverted_deadlines[number], fired, ~now))
      raise_to(leaves[number / deadlines_per_leaf], ~now);
  }
};

}  // namespace ringlet::detail

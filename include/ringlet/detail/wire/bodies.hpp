// Rings for the bodies of packed messages that are too long to travel in slots. The message carries
// only a PackedHead, and its receiver reads the body in place.
//
// The host has a ring in pinned memory for what it sends. Each node has one for its own actors, and
// one in pinned memory for what leaves the node. A ring's producers reserve room under a lock. A
// body has one consumer, which only marks it as done. That is a plain store, so the consumer may be
// the host or another node. The three races:
// - Two producers reserve at once. The lock puts them in order, and guards the cursors.
// - Bodies are finished out of order. `reserve` reclaims room only from the oldest body on, and
//   stops at the first that is not done.
// - The message could become visible before its body. The sender fences after writing the body, and
//   the receiver fences before reading it; see `post_packed` and `open_packed`.
#pragma once

#include <ringlet/detail/wire/slot.hpp>

namespace ringlet::detail {

/// Where a packed message's bytes are: in its own slots, in the host's ring, in the node's ring for
/// its own actors, or in the node's ring for what leaves it.
enum class BodyRoute : u32 { in_slots, to_node, within_node, from_node };

/// The start of a packed message.
struct PackedHead {
  u32 size;
  u32 place;  ///< A BodyRoute in the top two bits, and below it the body's first unit in that ring.

  static constexpr PackedHead at(u32 size, BodyRoute route, u32 unit) {
    return {size, static_cast<u32>(route) << 30 | unit};
  }
  constexpr BodyRoute route() const { return static_cast<BodyRoute>(place >> 30); }
  constexpr u32 unit() const { return place & ~(3U << 30); }
};

/// The header that lies before each body. Its size is the unit in which rings are measured.
struct alignas(128) BodyHeader {
  u32 units;  ///< The length of the body and this label together.
  u32 done;   ///< Set by the consumer, once the room may be reused.
};

/// A ring's allocation state, which lies in its producers' memory.
struct BodyCursors {
  u32 lock;  ///< It is free when it is 1.
  u32 head;  ///< The first unit of the oldest body that has not been reclaimed.
  u32 used;  ///< The units in use, from `head` on.
};

struct BodyRing {
  static constexpr u32 no_room = 0xFFFFFFFF;

  BodyHeader* units;
  BodyCursors* cursors;
  u32 capacity;
  /// This ring's first unit within `units`. A process's pinned rings lie end to end, so that one
  /// number names any body in them.
  u32 first;

  /// The size of the largest body. It is half the ring, so that one body can be written while
  /// another is read.
  RINGLET_DETAIL_INLINE u64 largest() const { return u64{capacity} * sizeof(BodyHeader) / 2; }

  RINGLET_DETAIL_INLINE std::byte* bytes(u32 unit) const {
    return reinterpret_cast<std::byte*>(units + unit + 1);
  }

  /// Reserves room for a body of `size` bytes. Returns its first unit, or `no_room`.
  RINGLET_DETAIL_INLINE u32 reserve(u64 size) const {
    if (size > largest()) return no_room;
    const auto wanted = static_cast<u32>(1 + (size + sizeof(BodyHeader) - 1) / sizeof(BodyHeader));
    while (take_cell(cursors->lock) == 0) back_off();
    fence<Scope::system>();
    // That fence acquires the cursors and labels, and pairs with the fence before the unlock. The
    // acquire of `done` pairs with `release`.
    BodyCursors& at = *cursors;
    while (at.used != 0 && load_acquire(units[first + at.head].done) != 0) {
      const u32 freed = units[first + at.head].units;
      at.head = (at.head + freed) % capacity;
      at.used -= freed;
    }
    if (at.used == 0) at.head = 0;

    const u32 tail = (at.head + at.used) % capacity;
    // A body never wraps. Room that is skipped at the ring's end is labelled as done.
    const u32 skipped = wanted > capacity - tail ? capacity - tail : 0;
    u32 unit = no_room;
    if (skipped + wanted <= capacity - at.used) {
      if (skipped != 0) label(first + tail, skipped, 1);
      unit = first + (tail + skipped) % capacity;
      label(unit, wanted, 0);
      at.used += skipped + wanted;
    }
    fence<Scope::system>();
    fill_cell(cursors->lock, 1U);
    return unit;
  }

  RINGLET_DETAIL_INLINE void release(u32 unit) const {
    // Orders the reads of the body before its room is reused. It pairs with the acquire of `done`
    // in `reserve`.
    fence<Scope::system>();
    publish<Scope::system>(units[unit].done, 1U);
  }

  RINGLET_DETAIL_INLINE void label(u32 unit, u32 count, u32 done) const {
    units[unit].units = count;
    units[unit].done = done;
  }
};

}  // namespace ringlet::detail

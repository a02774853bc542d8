// The bytes of packed messages that are too long to travel in slots. They are read where they lie.
//
// The host has a ring for what it sends. Each node has one for its own actors, and one in pinned
// memory for what leaves it. A ring's producers take turns under a lock. A consumer only marks a
// body as done, with a plain store, so it may be the host or another node.
#pragma once

#include <ringlet/detail/wire/slot.hpp>

namespace ringlet::detail {

enum class BodyRoute : u32 { in_slots, to_node, within_node, from_node };

/// The start of a packed message.
struct PackedHead {
  u32 size;
  u32 place;  ///< A BodyRoute, above the body's first unit in that ring.

  static constexpr PackedHead at(u32 size, BodyRoute route, u32 unit) {
    return {size, static_cast<u32>(route) << 30 | unit};
  }
  constexpr BodyRoute route() const { return static_cast<BodyRoute>(place >> 30); }
  constexpr u32 unit() const { return place & ~(3U << 30); }
};

/// Lies before each body. Rings are measured in these.
struct alignas(128) BodyLabel {
  u32 units;
  u32 done;
};

/// In the producers' memory.
struct BodyCursors {
  u32 lock;  ///< Free when it is 1.
  u32 head;
  u32 used;
};

struct BodyRing {
  static constexpr u32 no_room = 0xFFFFFFFF;

  BodyLabel* units;
  BodyCursors* cursors;
  u32 capacity;
  u32 first;  ///< A process's pinned rings lie end to end, so that one number names any body in
              ///< them.

  /// Half of the ring, so that one body can be written while another is read.
  RINGLET_DETAIL_INLINE u64 largest() const { return u64{capacity} * sizeof(BodyLabel) / 2; }

  RINGLET_DETAIL_INLINE std::byte* bytes(u32 unit) const {
    return reinterpret_cast<std::byte*>(units + unit + 1);
  }

  /// The first unit of a new body, or `no_room`.
  RINGLET_DETAIL_INLINE u32 reserve(u64 size) const {
    if (size > largest()) return no_room;
    const auto wanted = static_cast<u32>(1 + (size + sizeof(BodyLabel) - 1) / sizeof(BodyLabel));
    while (take_cell(cursors->lock) == 0) let_others_run();
    fence<Scope::system>();
    BodyCursors& at = *cursors;
    while (at.used != 0 && load_acquire(units[first + at.head].done) != 0) {
      const u32 freed = units[first + at.head].units;
      at.head = (at.head + freed) % capacity;
      at.used -= freed;
    }
    if (at.used == 0) at.head = 0;

    const u32 tail = (at.head + at.used) % capacity;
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
    // The reads of the body come before its next use.
    fence<Scope::system>();
    publish<Scope::system>(units[unit].done, 1U);
  }

  RINGLET_DETAIL_INLINE void label(u32 unit, u32 count, u32 done) const {
    units[unit].units = count;
    units[unit].done = done;
  }
};

}  // namespace ringlet::detail

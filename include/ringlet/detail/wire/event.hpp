// The format of a timeline's events, in messages and in actors' event queues.
//
// An event travels as `Signal::event`. Its body is the first 20 bytes of an EventStamp, then any
// key, and then the user's message. Checkpoints hold stamps, so their layout must not change.
#pragma once

#include <ringlet/detail/wire/slot.hpp>

namespace ringlet::detail {

inline constexpr u64 never_tick = ~u64{0};
inline constexpr u32 max_event_bytes = 1024;

constexpr u64 ticks_after(u64 tick, u64 span) {
  return span < never_tick - tick ? tick + span : never_tick;
}

/// The first part of a sender's rank. A timeline's groups follow `first_group_origin` in order.
enum EventOrigin : u16 { start_origin, host_origin, source_origin, first_group_origin };

struct EventStamp {
  enum Flag : u8 {
    own = 1,        ///< The actor has scheduled it for itself.
    by_key = 2,     ///< It is for whichever actor has the key at its tick.
    creates = 4,    ///< It creates that actor if there is none.
    tombstone = 8,  ///< It cancels the event that has the same place in the order.
    /// In a message, the sender has given the serial. It is the upper half of `sender` there.
    numbered = 16,
  };

  static constexpr u32 wire_parts = 5;

  u64 tick;
  /// The sender's index or integer key, the hash of its text key or of a source's name, a pooled
  /// actor's identity, or the host's rank.
  u64 sender;
  u16 origin;
  u8 message;  ///< Its place in the receiver's RINGLET_ACTOR.
  u8 flags;
  /// Orders one sender's events for one tick, and wraps around. An actor of a Group numbers its
  /// own, since they may take different ways. The receiver numbers any others as they arrive.
  u32 serial;

  constexpr bool has(Flag flag) const { return (flags & flag) != 0; }
  /// Whether it stands for the receiver's `on_start`.
  constexpr bool is_start() const { return origin == start_origin; }
  constexpr bool has_place_of(const EventStamp& other) const {
    return tick == other.tick && origin == other.origin && sender == other.sender &&
           serial == other.serial;
  }

  /// The order in which an actor handles its events.
  RINGLET_DETAIL_INLINE bool precedes(const EventStamp& other) const {
    if (tick != other.tick) return tick < other.tick;
    if (origin != other.origin) return origin < other.origin;
    if (sender != other.sender) return sender < other.sender;
    return serial != other.serial ? ahead(serial, other.serial) < 0 : has(tombstone);
  }
};

/// The size of an event in the queue of an actor whose largest event has that size.
constexpr u32 queued_event_bytes(u32 message_bytes) {
  return (static_cast<u32>(sizeof(EventStamp)) + message_bytes + 15) / 16 * 16;
}

/// What a Scheduled holds.
struct EventId {
  u64 tick;
  u32 serial;
  u32 owner;  ///< A hash of the actor's rank. It is zero only in a null handle.
};

/// The body of an event's signal. An empty `Key` or `M` takes no room.
template <class Key, class M>
struct WireEvent {
  static constexpr u32 key_bytes = std::is_empty_v<Key> ? 0 : sizeof(Key);
  static constexpr u32 message_bytes = std::is_empty_v<M> ? 0 : sizeof(M);

  u32 parts[EventStamp::wire_parts + (key_bytes + message_bytes + 3) / 4];

  RINGLET_DETAIL_INLINE static WireEvent of(const EventStamp& stamp, const Key& key,
                                            const M& message) {
    constexpr u32 stamp_bytes = 4 * EventStamp::wire_parts;
    WireEvent wire{};
    std::byte* to = writable_bytes_of(wire);
    copy_bytes(to, bytes_of(stamp), stamp_bytes);
    if (stamp.has(EventStamp::numbered)) wire.parts[3] = stamp.serial;
    copy_bytes(to + stamp_bytes, bytes_of(key), key_bytes);
    copy_bytes(to + stamp_bytes + key_bytes, bytes_of(message), message_bytes);
    return wire;
  }
};

RINGLET_DETAIL_INLINE EventStamp stamp_in(const u32* message) {
  const auto flags = static_cast<u8>(message[4] >> 24 & EventStamp::numbered);
  return {token_of(message),
          flags != 0 ? message[2] : token_of(message + 2),
          static_cast<u16>(message[4]),
          static_cast<u8>(message[4] >> 16),
          flags,
          flags != 0 ? message[3] : 0};
}

}  // namespace ringlet::detail

// A calendar queue for each shard, which holds events until their window comes.
//
// An actor of a Group writes an event for such an actor on its own node straight into the calendar
// of the receiver's shard. So the event is no message, and nobody reads the receiver's memory until
// it is due. Any event that a calendar does not take travels as a message instead.
//
// A calendar is a ring of buckets, each for the ticks from one multiple of the lookahead to the
// next. A window lies within one bucket, and its sends go to later ones. So nobody adds to a bucket
// while its shard empties it (calendar_filing.hpp), and the barrier between windows orders the two.
//
// A sender claims a place by adding to the bucket's count. The places lie in blocks of the node's
// heap, each four times as large as the one before. Whoever claims a block's first place takes the
// block, and the others who have a place in it wait for that.
#pragma once

#include <ringlet/detail/wire/event.hpp>
#include <ringlet/detail/wire/heap.hpp>

namespace ringlet::detail {

/// An EventStamp that also names the receiver, in the same room.
struct CalendarStamp {
  static constexpr u32 last_origin = 0xFF;

  u64 tick;
  u32 sender;
  u32 index;  ///< With `group`, the receiver's address.
  u16 group;
  u8 message;
  u8 origin;
  u32 serial;

  static constexpr CalendarStamp of(Header to, const EventStamp& stamp) {
    return {
        stamp.tick,    static_cast<u32>(stamp.sender), to.index(),  static_cast<u16>(to.group()),
        stamp.message, static_cast<u8>(stamp.origin),  stamp.serial};
  }
  constexpr Header receiver() const { return Header::address(group, index); }
  constexpr EventStamp for_queue() const { return {tick, sender, origin, message, 0, serial}; }
};
static_assert(sizeof(CalendarStamp) == sizeof(EventStamp));

template <u32 Bytes>
struct alignas(16) CalendarEvent {
  CalendarStamp stamp;
  u32 message[(Bytes - sizeof(CalendarStamp)) / 4];
};

struct alignas(32) CalendarBucket {
  static constexpr u32 levels = 7;
  /// What `blocks` holds. From `first_block` on, it counts the heap's bytes in sixteens.
  enum : u32 { no_block_yet, no_memory, first_block };

  u32 count;
  u32 blocks[levels];

  static constexpr u32 places_at(u32 level) { return 16U << 2 * level; }
  static constexpr u32 first_place_at(u32 level) { return (places_at(level) - 1) & 0x55555550; }
  RINGLET_DETAIL_INLINE static u32 level_of(u32 place) {
    return (bit_width(3 * place + 16) - 5) / 2;
  }
};

struct ShardCalendar {
  static constexpr u32 size = 2048;
  static constexpr u32 words = size / 32;

  CalendarBucket buckets[size];
  u32 occupied[words];  ///< A bit for each bucket that has an event.
};

/// All of one timeline's calendars on a node.
struct CalendarTable {
  static constexpr u32 max_event_bytes = 128;

  ShardCalendar* shards;
  u32 event_bytes;  ///< The size of each place.
};

/// A node's calendars as one window sees them.
class Calendars {
 public:
  Calendars() = default;
  RINGLET_DETAIL_INLINE Calendars(CalendarTable table, u64 lookahead, u64 tick)
      : shards_(table.shards),
        width_(lookahead),
        first_tick_(tick / lookahead * lookahead),
        span_(lookahead <= never_tick / ShardCalendar::size ? lookahead * ShardCalendar::size : 0),
        present_(static_cast<u32>(tick / lookahead % ShardCalendar::size)),
        event_bytes_(table.event_bytes),
        buckets_per_tick_(1 / static_cast<float>(lookahead)) {}

  /// The number of the window's bucket.
  RINGLET_DETAIL_INLINE u32 present() const { return present_; }
  RINGLET_DETAIL_INLINE u32 event_bytes() const { return event_bytes_; }
  RINGLET_DETAIL_INLINE ShardCalendar& of(u32 shard) const {
    return in_node_memory(shards_)[shard];
  }

  /// Returns false if the event is too large or too far ahead, or if there is no room for it.
  template <u32 Bytes>
  RINGLET_DETAIL_INLINE bool add_event(const Heap& heap, u32 shard,
                                       const CalendarEvent<Bytes>& event) const {
    const u64 ticks = event.stamp.tick - first_tick_;
    if (Bytes > event_bytes_ || ticks >= span_) return false;
    const u32 number = (present_ + buckets_in(ticks)) % ShardCalendar::size;
    CalendarBucket& bucket = of(shard).buckets[number];
    const u32 place = fetch_add(bucket.count, 1U);
    if (place >= CalendarBucket::first_place_at(CalendarBucket::levels)) [[unlikely]]
      return add(bucket.count, ~0U), false;
    const u32 level = CalendarBucket::level_of(place);
    if (place == CalendarBucket::first_place_at(level)) [[unlikely]] {
      if (place == 0) add(of(shard).occupied[number / 32], 1U << number % 32);
      take_block(heap, shard, class_at(level), bucket.blocks[level]);
    }
    u32 block = observe(bucket.blocks[level]);
    RINGLET_DETAIL_ROLLED
    for (; block == CalendarBucket::no_block_yet; block = observe(bucket.blocks[level])) back_off();
    if (block == CalendarBucket::no_memory) return false;
    std::byte* to = place_in(heap, block, place - CalendarBucket::first_place_at(level));
    store_bytes(to, event);
    RINGLET_DETAIL_ROLLED
    for (u32 offset = Bytes; offset < event_bytes_; offset += sizeof(Word))
      store_bytes(to + offset, Word{});
    return true;
  }

  /// Returns the event at a place that has been claimed, or null if it has gone as a message.
  RINGLET_DETAIL_INLINE const std::byte* event_at(const Heap& heap, const CalendarBucket& bucket,
                                                  u32 place) const {
    const u32 level = CalendarBucket::level_of(place);
    const u32 block = observe(bucket.blocks[level]);
    if (block == CalendarBucket::no_memory) return nullptr;
    return place_in(heap, block, place - CalendarBucket::first_place_at(level));
  }

  /// A bucket whose events have been filed is empty once this has been called for each level.
  RINGLET_DETAIL_INLINE void clear(const Heap& heap, u32 shard, u32 number, u32 level) const {
    CalendarBucket& bucket = of(shard).buckets[number];
    const u32 block = observe(bucket.blocks[level]);
    if (block == CalendarBucket::no_block_yet) return;
    publish(bucket.blocks[level], u32{CalendarBucket::no_block_yet});
    if (level == 0) {
      publish(bucket.count, 0U);
      add(of(shard).occupied[number / 32], 0 - (1U << number % 32));
    }
    if (block != CalendarBucket::no_memory)
      heap.give(place_in(heap, block, 0), class_at(level), shard, shard);
  }

  /// No event is earlier in the buckets of that word of `occupied`, but for the window's own.
  RINGLET_DETAIL_INLINE u64 earliest_in(u32 shard, u32 word) const {
    u32 bits = observe(of(shard).occupied[word]);
    if (word == present_ / 32) {
      const u32 own = 1U << present_ % 32;
      const u32 later = bits & ~(2 * own - 1);
      bits = later != 0 ? later : bits & ~own;
    }
    if (bits == 0) return never_tick;
    const u32 number = 32 * word + bit_width(bits & (0 - bits)) - 1;
    return first_tick_ + (number - present_) % ShardCalendar::size * width_;
  }

 private:
  /// Divides by the width. The quotient is so small that its estimate is out by one at most.
  RINGLET_DETAIL_INLINE u32 buckets_in(u64 ticks) const {
    const auto estimate = static_cast<u32>(static_cast<float>(ticks) * buckets_per_tick_);
    const u64 whole = estimate * width_;
    return whole > ticks ? estimate - 1 : ticks - whole >= width_ ? estimate + 1 : estimate;
  }

  RINGLET_DETAIL_INLINE u32 class_at(u32 level) const {
    return Heap::class_for(u64{CalendarBucket::places_at(level)} * event_bytes_);
  }

  RINGLET_DETAIL_INLINE std::byte* place_in(const Heap& heap, u32 block, u32 place) const {
    return in_node_memory(heap.start) + u64{block - CalendarBucket::first_block} * 16 +
           u64{place} * event_bytes_;
  }

  /// The shard frees its blocks onto one stack, so the search starts there. Half of the heap is
  /// left to the actors, whose queues must be able to take the events.
  RINGLET_DETAIL_OUT_OF_LINE static void take_block(const Heap& heap, u32 shard, u32 size_class,
                                                    u32& block) {
    u32 taken = CalendarBucket::no_memory;
    if (std::byte* start = heap.is_half_used() ? nullptr : heap.take(size_class, shard, shard)) {
      const u64 number = static_cast<u64>(start - heap.start) / 16 + CalendarBucket::first_block;
      if (number <= ~0U) {
        taken = static_cast<u32>(number);
      } else {
        heap.give(start, size_class, shard, shard);
      }
    }
    publish(block, taken);
  }

  ShardCalendar* shards_;
  u64 width_;
  u64 first_tick_;  ///< Of the window's bucket.
  u64 span_;        ///< How many ticks from there on have a bucket.
  u32 present_;
  u32 event_bytes_;
  float buckets_per_tick_;
};

}  // namespace ringlet::detail

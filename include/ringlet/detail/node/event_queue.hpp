// The pending events of one actor on a timeline. Only the actor's own shard uses them.
//
// They lie in one block of the node's heap. An arriving event is appended, and reads none of the
// others. A short queue is searched for its first event, since those loads need not wait for each
// other. A long one is a 4-ary heap, which the appended events join when the actor next runs.
// Cancelling appends a tombstone, which leaves the queue just before its event.
#pragma once

#include <ringlet/detail/wire/block.hpp>
#include <ringlet/detail/wire/event.hpp>
#include <ringlet/detail/wire/heap.hpp>
#include <ringlet/detail/wire/raw_storage.hpp>

namespace ringlet::detail {

/// All zeros is an empty queue. Checkpoints hold these, so the layout must not change.
struct alignas(16) EventQueue {
  RawStorage events{0, 0, 0};
  u32 ordered = 0;   ///< How many of the first events form the 4-ary heap.
  u32 arrivals = 0;  ///< The serial of the next event whose sender gives it none.
  u32 own = 0;       ///< The next serial that the actor gives to an event or a spawn.
  u32 wakeup = 0;    ///< One more than the number of its wakeup, or zero; see wakeups.hpp.
};

template <u32 Bytes>
struct alignas(16) QueuedEvent {
  EventStamp stamp;
  u32 message[(Bytes - sizeof(EventStamp)) / 4];
};

/// The heap, and the shard whose free blocks to prefer.
struct EventMemory {
  const Heap& heap;
  u32 shard;

  RINGLET_DETAIL_INLINE void give(RawStorage events, u32 event_bytes) const {
    if (events.capacity != 0)
      heap.give(events.as<std::byte>(), Heap::class_for(u64{events.capacity} * event_bytes), shard);
  }
};

/// Returns a larger block for that many events, with those of the old one, which it frees. If the
/// heap is full, it returns the old one.
RINGLET_DETAIL_OUT_OF_LINE RawStorage with_room_for(u32 events, EventMemory memory, RawStorage old,
                                                    u32 event_bytes) {
  constexpr u64 least_bytes = 256;
  const u64 wanted = u64{events} * event_bytes;
  const u32 size_class = Heap::class_for(wanted > least_bytes ? wanted : least_bytes);
  std::byte* block =
      events <= RawStorage::most_elements ? memory.heap.take(size_class, memory.shard) : nullptr;
  if (block == nullptr) return old;
  const RawStorage grown{reinterpret_cast<u64>(block), old.size,
                         RawStorage::capacity_of(size_class, event_bytes)};
  for (u64 i = 0; i < u64{old.capacity} * event_bytes / sizeof(Word); ++i)
    in_node_memory(grown.as<Word>())[i] = in_node_memory(old.as<Word>())[i];
  memory.give(old, event_bytes);
  return grown;
}

struct FirstEvent {
  u64 tick;  ///< `never_tick` if the queue is empty.
  u64 rest;  ///< No other event is earlier.
  u32 place;
};

/// The operations on a queue whose events have that size.
template <u32 Bytes>
class PendingEvents {
 public:
  using Event = QueuedEvent<Bytes>;

  RINGLET_DETAIL_INLINE explicit PendingEvents(EventQueue& queue) : queue_(queue) {}

  RINGLET_DETAIL_INLINE u32 size() const { return queue_.events.size; }
  RINGLET_DETAIL_INLINE Event& operator[](u32 i) const {
    return in_node_memory(queue_.events.as<Event>())[i];
  }

  RINGLET_DETAIL_INLINE bool has_room() const { return size() != queue_.events.capacity; }

  /// Returns false if there is no memory for one more event.
  RINGLET_DETAIL_INLINE bool make_room(EventMemory memory) const {
    if (!has_room()) [[unlikely]]
      queue_.events = with_room_for(size() + 1, memory, queue_.events, Bytes);
    return has_room();
  }

  RINGLET_DETAIL_INLINE void append(const Event& event) const {
    store_whole((*this)[queue_.events.size++], event);
  }

  RINGLET_DETAIL_INLINE FirstEvent first() const {
    if (is_short()) return search(0, size());
    order();
    const u64 tick = (*this)[0].stamp.tick;
    return {tick, tick, 0};
  }

  /// Removes the event that `first` has just found.
  RINGLET_DETAIL_INLINE Event take(FirstEvent first) const {
    if (!is_short()) return pop();
    const Event taken = load_whole((*this)[first.place]);
    queue_.ordered = 0;
    if (first.place != --queue_.events.size)
      store_whole((*this)[first.place], load_whole((*this)[size()]));
    return taken;
  }

  /// Call it for each tombstone. Now and then, it drops the cancelled events if they are many. The
  /// chance of a look falls as the queue grows, so the average cost is constant.
  RINGLET_DETAIL_INLINE void limit_tombstones(u64 random) const {
    if (size() >= 8 && static_cast<u32>(random) % size() < 8) queue_ = with_few_tombstones(queue_);
  }

  /// Visits the events before `end` in order, and keeps only those that are not cancelled and
  /// that `keeps(stamp)` accepts. It takes no time for the later ones.
  template <class Keeps>
  RINGLET_DETAIL_INLINE void filter(Keeps keeps, u64 end = never_tick) const {
    order();
    const u32 count = size();
    RINGLET_DETAIL_ROLLED
    for (u32 left = count; left != 0 && (*this)[0].stamp.tick < end; --left)
      (*this)[left - 1] = pop();
    const u32 unvisited = size();
    RINGLET_DETAIL_ROLLED
    for (u32 low = unvisited, high = count; low + 1 < high; ++low) {
      const Event later = (*this)[low];
      (*this)[low] = (*this)[--high];
      (*this)[high] = later;
    }
    EventStamp cancelled{never_tick, 0, 0, 0, 0, 0};
    RINGLET_DETAIL_ROLLED
    for (u32 i = unvisited; i < count; ++i) {
      const EventStamp stamp = (*this)[i].stamp;
      if (stamp.has(EventStamp::tombstone)) cancelled = stamp;
      if (!stamp.has_place_of(cancelled) && keeps(stamp))
        (*this)[queue_.events.size++] = (*this)[i];
    }
  }

 private:
  /// A queue becomes a 4-ary heap above this size, and stays one down to half of it.
  static constexpr u32 longest_searched = 64;
  static constexpr u32 arity = 4;

  RINGLET_DETAIL_INLINE bool is_short() const {
    return size() <= longest_searched && queue_.ordered <= longest_searched / 2;
  }

  RINGLET_DETAIL_INLINE FirstEvent search(u32 begin, u32 end) const {
    constexpr u32 at_once = on_gpu ? 4 : 1;
    FirstEvent first{never_tick, never_tick, 0};
    RINGLET_DETAIL_ROLLED
    for (u32 from = begin; from < end; from += at_once) {
      u64 ticks[at_once];
      RINGLET_DETAIL_UNROLL
      for (u32 i = 0; i < at_once; ++i)
        ticks[i] = from + i < end ? (&(*this)[from])[i].stamp.tick : never_tick;
      RINGLET_DETAIL_UNROLL
      for (u32 i = 0; i < at_once; ++i) {
        const bool leads = ticks[i] < first.tick;
        const u64 later = leads ? first.tick : ticks[i];
        first = {leads ? ticks[i] : first.tick, later < first.rest ? later : first.rest,
                 leads ? from + i : first.place};
      }
    }
    if (first.rest != first.tick) return first;
    RINGLET_DETAIL_ROLLED
    for (u32 i = first.place + 1; i < end; ++i) {
      const EventStamp& stamp = (*this)[i].stamp;
      if (stamp.tick == first.tick && stamp.precedes((*this)[first.place].stamp)) first.place = i;
    }
    return first;
  }

  /// Makes a 4-ary heap of all events.
  RINGLET_DETAIL_INLINE void order() const {
    RINGLET_DETAIL_ROLLED
    for (; queue_.ordered < size(); ++queue_.ordered) {
      const Event rising = load_whole((*this)[queue_.ordered]);
      u32 hole = queue_.ordered;
      for (; hole != 0 && rising.stamp.precedes((*this)[(hole - 1) / arity].stamp);
           hole = (hole - 1) / arity)
        (*this)[hole] = (*this)[(hole - 1) / arity];
      if (hole != queue_.ordered) store_whole((*this)[hole], rising);
    }
  }

  /// Removes the first event of the 4-ary heap, which must hold all.
  RINGLET_DETAIL_INLINE Event pop() const {
    const Event first = load_whole((*this)[0]);
    const u32 count = queue_.ordered = --queue_.events.size;
    const Event sinking = load_whole((*this)[count]);
    u32 hole = 0;
    RINGLET_DETAIL_ROLLED
    while (u64{arity} * hole + 1 < count) {
      const u32 children = arity * hole + 1;
      const FirstEvent child =
          search(children, count - children < arity ? count : children + arity);
      if (child.tick > sinking.stamp.tick) break;
      const Event rising = load_whole((*this)[child.place]);
      if (!rising.stamp.precedes(sinking.stamp)) break;
      store_whole((*this)[hole], rising);
      hole = child.place;
    }
    store_whole((*this)[hole], sinking);
    return first;
  }

  RINGLET_DETAIL_OUT_OF_LINE static EventQueue with_few_tombstones(EventQueue queue) {
    const PendingEvents events{queue};
    u32 tombstones = 0;
    for (u32 i = 0; i < events.size(); ++i)
      tombstones += events[i].stamp.has(EventStamp::tombstone) ? 1U : 0U;
    if (tombstones > events.size() / 4)
      events.filter([](const EventStamp& /*stamp*/) { return true; });
    return queue;
  }

  EventQueue& queue_;
};

}  // namespace ringlet::detail

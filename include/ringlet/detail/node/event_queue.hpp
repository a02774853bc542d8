// The pending events of one actor on a timeline. Only the actor's own shard uses them.
//
// They lie in one block of the node's heap, as a binary heap followed by events that have only been
// appended. Those join the binary heap when the actor next runs, so an arriving event reads none of
// the others. Cancelling appends a tombstone, which leaves the binary heap just before its event.
#pragma once

#include <ringlet/detail/wire/block.hpp>
#include <ringlet/detail/wire/event.hpp>
#include <ringlet/detail/wire/heap.hpp>
#include <ringlet/detail/wire/raw_storage.hpp>

namespace ringlet::detail {

/// All zeros is an empty queue. Checkpoints hold these, so the layout must not change.
struct alignas(16) EventQueue {
  RawStorage events{0, 0, 0};
  u32 ordered = 0;   ///< How many of the first events form the binary heap.
  u32 arrivals = 0;  ///< The serial of the next event from another sender.
  u32 own = 0;       ///< The serial of the actor's next event for itself, or of its next spawn.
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

/// Returns a larger block with the same events, and frees the old one. If the heap is full, it
/// returns the old one.
RINGLET_DETAIL_OUT_OF_LINE RawStorage with_more_room(EventMemory memory, RawStorage old,
                                                     u32 event_bytes) {
  constexpr u64 least_bytes = 256;
  const u64 wanted = (u64{old.capacity} + 1) * event_bytes;
  const u32 size_class = Heap::class_for(wanted > least_bytes ? wanted : least_bytes);
  std::byte* block = old.capacity < RawStorage::most_elements
                         ? memory.heap.take(size_class, memory.shard)
                         : nullptr;
  if (block == nullptr) return old;
  const RawStorage grown{reinterpret_cast<u64>(block), old.size,
                         RawStorage::capacity_of(size_class, event_bytes)};
  for (u64 i = 0; i < u64{old.size} * event_bytes / sizeof(Word); ++i)
    in_node_memory(grown.as<Word>())[i] = in_node_memory(old.as<Word>())[i];
  memory.give(old, event_bytes);
  return grown;
}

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

  /// Starts to load the first and the last events, which `order` and `pop` would wait for in turn.
  RINGLET_DETAIL_INLINE void prefetch() const {
    constexpr u32 count = 8;
    const auto* first = queue_.events.as<std::byte>();
    RINGLET_DETAIL_UNROLL
    for (u32 i = 0; i < count; ++i) {
      prefetch_if(i < size(), first + std::size_t{i} * Bytes);
      prefetch_if(count + i < size(), first + std::size_t{size() - 1 - i} * Bytes);
    }
  }

  /// Returns false if there is no memory for it.
  RINGLET_DETAIL_INLINE bool append(EventMemory memory, const Event& event) const {
    if (size() == queue_.events.capacity) [[unlikely]] {
      queue_ = with_room(memory, queue_);
      if (size() == queue_.events.capacity) return false;
    }
    (*this)[queue_.events.size++] = event;
    return true;
  }

  /// Puts all events in order, and returns the tick of the first, or `never_tick`.
  RINGLET_DETAIL_INLINE u64 order() const {
    RINGLET_DETAIL_ROLLED
    for (; queue_.ordered < size(); ++queue_.ordered) {
      const Event rising = (*this)[queue_.ordered];
      u32 hole = queue_.ordered;
      for (; hole != 0 && rising.stamp.precedes((*this)[(hole - 1) / 2].stamp);
           hole = (hole - 1) / 2)
        (*this)[hole] = (*this)[(hole - 1) / 2];
      if (hole != queue_.ordered) (*this)[hole] = rising;
    }
    return size() != 0 ? (*this)[0].stamp.tick : never_tick;
  }

  /// Removes the first event. All must be in order.
  RINGLET_DETAIL_INLINE Event pop() const {
    const Event first = (*this)[0];
    const u32 count = queue_.ordered = --queue_.events.size;
    const Event sinking = (*this)[count];
    u32 hole = 0;
    RINGLET_DETAIL_ROLLED
    for (u32 child = 1; child < count; hole = child, child = 2 * child + 1) {
      if (child + 1 < count && (*this)[child + 1].stamp.precedes((*this)[child].stamp)) ++child;
      if (!(*this)[child].stamp.precedes(sinking.stamp)) break;
      (*this)[hole] = (*this)[child];
    }
    (*this)[hole] = sinking;
    return first;
  }

  /// Sorts the events, and keeps only those that are not cancelled and that `keeps(stamp)` accepts.
  template <class Keeps>
  RINGLET_DETAIL_INLINE void filter(Keeps keeps) const {
    order();
    const u32 count = size();
    RINGLET_DETAIL_ROLLED
    for (u32 left = count; left != 0; --left) (*this)[left - 1] = pop();
    RINGLET_DETAIL_ROLLED
    for (u32 i = 0; i < count / 2; ++i) {
      const Event later = (*this)[i];
      (*this)[i] = (*this)[count - 1 - i];
      (*this)[count - 1 - i] = later;
    }
    EventStamp cancelled{never_tick, 0, 0, 0, 0, 0};
    RINGLET_DETAIL_ROLLED
    for (u32 i = 0; i < count; ++i) {
      const EventStamp stamp = (*this)[i].stamp;
      if (stamp.has(EventStamp::tombstone)) cancelled = stamp;
      if (!stamp.has_place_of(cancelled) && keeps(stamp))
        (*this)[queue_.events.size++] = (*this)[i];
    }
    queue_.ordered = size();
  }

 private:
  /// Drops the cancelled events if that frees much, and otherwise takes a larger block.
  RINGLET_DETAIL_OUT_OF_LINE static EventQueue with_room(EventMemory memory, EventQueue queue) {
    const PendingEvents events{queue};
    u32 tombstones = 0;
    for (u32 i = 0; queue.own != 0 && i < events.size(); ++i)
      tombstones += events[i].stamp.has(EventStamp::tombstone) ? 1U : 0U;
    if (tombstones > events.size() / 4) {
      events.filter([](const EventStamp& /*stamp*/) { return true; });
    } else {
      queue.events = with_more_room(memory, queue.events, Bytes);
    }
    return queue;
  }

  EventQueue& queue_;
};

}  // namespace ringlet::detail

// How a shard moves an event from its calendar to the receiver's queue. Both backends run this, and
// it needs none of the types' code.
//
// On a GPU all the shard's threads do so at once, in three steps with barriers between them:
//
// 1. Each claims a place in the queue by adding to its size, and stores its event if that fits.
// 2. For each queue that has no room or no wakeup, the first thread to find so provides them.
// 3. The threads that are left store their events.
#pragma once

#include <ringlet/detail/dispatch/reject.hpp>
#include <ringlet/detail/node/event_sends.hpp>

namespace ringlet::detail {

/// What is left to do for an event after the first step.
struct ClaimedPlace {
  u32 place;
  bool waits;
  bool makes_room;
};

class CalendarFiling {
 public:
  /// Takes the first step for several events, so that their loads overlap. Any may be null.
  /// Returns whether any waits.
  template <u32 Count>
  RINGLET_DETAIL_INLINE static bool claim(Batch& batch, const std::byte* const (&events)[Count],
                                          ClaimedPlace (&claims)[Count]) {
    const Node& node = batch.node;
    Header receivers[Count]{};
    Room rooms[Count]{};
    RINGLET_DETAIL_UNROLL
    for (u32 i = 0; i < Count; ++i) {
      if (events[i] != nullptr) receivers[i] = start_of(events[i]).stamp.receiver();
    }
    RINGLET_DETAIL_UNROLL
    for (u32 i = 0; i < Count; ++i) {
      claims[i] = {};
      if (events[i] == nullptr) continue;
      EventQueue& queue = node.groups.event_queue(receivers[i], node.slot_of(receivers[i]));
      rooms[i] = Room::of(queue);
      claims[i].place = fetch_add_own(queue.events.size, 1);
    }
    bool waits = false;
    RINGLET_DETAIL_UNROLL
    for (u32 i = 0; i < Count; ++i) {
      if (events[i] == nullptr) continue;
      const u32 place = claims[i].place;
      const u32 usable = rooms[i].usable_places();
      if (place < usable) store(batch, events[i], rooms[i], place);
      claims[i] = {place, place >= usable, place == usable};
      waits |= place >= usable;
    }
    return waits;
  }

  RINGLET_DETAIL_OUT_OF_LINE static void make_room(Batch& batch, const std::byte* event) {
    const CalendarStamp stamp = start_of(event).stamp;
    const ActorLocation site = site_of(batch.node, stamp);
    const GroupDetails& group = batch.node.groups.details_of(site.self);
    EventQueue& queue = group.event_queues[site.index];
    auto room = Room::of(queue);
    RawStorage& events = room.events;
    if (!has_ended(group, site)) {
      if (room.wakeup == 0)
        room.wakeup = Wakeups::take({batch.window.wakeups, batch.queue}, site.self, site.index);
      if (events.size > events.capacity)
        events =
            with_room_for(events.size, {batch.node.heap, batch.queue}, events, group.event_bytes);
      if (events.size > room.usable_places())
        report_fault_of(batch.node, site, {}, EventFault::Kind::memory, stamp.tick);
    }
    if (events.size > room.usable_places()) events.size = room.usable_places();
    queue.events = events;
    queue.wakeup = room.wakeup;
  }

  RINGLET_DETAIL_OUT_OF_LINE static void finish(Batch& batch, const std::byte* event, u32 place) {
    const CalendarStamp stamp = start_of(event).stamp;
    const ActorLocation site = site_of(batch.node, stamp);
    const GroupDetails& group = batch.node.groups.details_of(site.self);
    const auto room = Room::of(group.event_queues[site.index]);
    if (place < room.usable_places()) return store(batch, event, room, place);
    if (!has_ended(group, site)) return;
    Worker worker{batch, event_cursor};
    report_dropped(worker, site, stamp.for_queue());
    worker.flush();
  }

 private:
  static constexpr u32 start_bytes = queued_event_bytes(0);

  /// The part of an EventQueue that filing uses.
  struct Room {
    RawStorage events;
    u32 wakeup;

    RINGLET_DETAIL_INLINE static Room of(const EventQueue& queue) {
      return {observe_bytes<RawStorage>(bytes_of(queue.events)), observe(queue.wakeup)};
    }
    /// A queue without a wakeup has no events.
    constexpr u32 usable_places() const { return wakeup != 0 ? events.capacity : 0; }
  };

  RINGLET_DETAIL_INLINE static CalendarEvent<start_bytes> start_of(const std::byte* event) {
    return observe_bytes<CalendarEvent<start_bytes>>(event);
  }

  RINGLET_DETAIL_INLINE static ActorLocation site_of(const Node& node, const CalendarStamp& stamp) {
    return {stamp.receiver(), node.slot_of(stamp.receiver())};
  }

  RINGLET_DETAIL_INLINE static bool has_ended(const GroupDetails& group, ActorLocation site) {
    return group.lives != nullptr && group.lives[site.index].stage == LifeStage::ended;
  }

  RINGLET_DETAIL_INLINE static void store(const Batch& batch, const std::byte* event,
                                          const Room& room, u32 place) {
    const CalendarEvent<start_bytes> start = start_of(event);
    const u32 stride =
        batch.node.groups.fixed_detail(start.stamp.receiver(), &GroupDetails::event_bytes);
    const u32 bytes = batch.window.calendars.event_bytes();
    std::byte* to = room.events.as<std::byte>() + u64{place} * stride;
    store_bytes(to, QueuedEvent<start_bytes>{start.stamp.for_queue(),
                                             {start.message[0], start.message[1]}});
    RINGLET_DETAIL_ROLLED
    for (u32 offset = start_bytes; offset < stride && offset < bytes; offset += sizeof(Word))
      store_bytes(to + offset, observe_bytes<Word>(event + offset));
    Wakeups{batch.window.wakeups, batch.queue}.lower(room.wakeup - 1, start.stamp.tick);
  }
};

}  // namespace ringlet::detail

// How a shard moves an event from its calendar to the receiver's queue. Both backends run this, and
// it needs none of the types' code.
//
// On a GPU all the shard's threads do so at once, in three steps with barriers between them:
//
// 1. Each claims a place in the queue by adding to its size, and stores its event if that fits.
// 2. For each queue that has no room or no wakeup, the first thread to have met that mends it.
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
  RINGLET_DETAIL_INLINE static ClaimedPlace claim(Batch& batch, const std::byte* event) {
    const CalendarFiling filing{batch, event};
    const EventQueue queue = observe_bytes<EventQueue>(bytes_of(filing.queue_));
    const u32 place = fetch_add_own(filing.queue_.events.size, 1);
    const u32 usable = usable_places(queue);
    if (place < usable) filing.store(queue, place);
    return {place, place >= usable, place == usable};
  }

  RINGLET_DETAIL_OUT_OF_LINE static void make_room(Batch& batch, const std::byte* event) {
    const CalendarFiling filing{batch, event};
    auto queue = observe_bytes<EventQueue>(bytes_of(filing.queue_));
    RawStorage& events = queue.events;
    if (!filing.has_ended()) {
      const ActorLocation site = filing.site_;
      if (queue.wakeup == 0) queue.wakeup = Wakeups::take(filing.wakeups(), site.self, site.index);
      if (events.size > events.capacity) {
        events = with_room_for(events.size, {batch.node.heap, batch.queue}, events,
                               filing.group_.event_bytes);
      }
      if (events.size > usable_places(queue))
        report_fault_of(batch.node, site, {}, EventFault::Kind::memory, filing.start_.stamp.tick);
    }
    if (events.size > usable_places(queue)) events.size = usable_places(queue);
    store_whole(filing.queue_, queue);
  }

  RINGLET_DETAIL_OUT_OF_LINE static void finish(Batch& batch, const std::byte* event, u32 place) {
    const CalendarFiling filing{batch, event};
    const auto queue = observe_bytes<EventQueue>(bytes_of(filing.queue_));
    if (place < usable_places(queue)) return filing.store(queue, place);
    if (!filing.has_ended()) return;
    Worker worker{batch, event_cursor};
    report_dropped(worker, filing.site_, filing.start_.stamp.for_queue());
    worker.flush();
  }

 private:
  static constexpr u32 start_bytes = queued_event_bytes(0);

  RINGLET_DETAIL_INLINE CalendarFiling(Batch& batch, const std::byte* event)
      : batch_(batch),
        event_(event),
        start_(observe_bytes<CalendarEvent<start_bytes>>(event)),
        site_{start_.stamp.receiver(), batch.node.slot_of(start_.stamp.receiver())},
        group_(batch.node.groups.details_of(site_.self)),
        queue_(in_node_memory(group_.event_queues)[site_.index]) {}

  /// A queue without a wakeup has no events.
  static constexpr u32 usable_places(const EventQueue& queue) {
    return queue.wakeup != 0 ? queue.events.capacity : 0;
  }

  RINGLET_DETAIL_INLINE Wakeups wakeups() const { return {batch_.window.wakeups, batch_.queue}; }

  RINGLET_DETAIL_INLINE bool has_ended() const {
    return group_.lives != nullptr && group_.lives[site_.index].stage == LifeStage::ended;
  }

  RINGLET_DETAIL_INLINE void store(const EventQueue& queue, u32 place) const {
    const u32 room = group_.event_bytes;
    const u32 bytes = batch_.window.calendars.event_bytes();
    std::byte* to = queue.events.as<std::byte>() + u64{place} * room;
    store_bytes(to, QueuedEvent<start_bytes>{start_.stamp.for_queue(),
                                             {start_.message[0], start_.message[1]}});
    RINGLET_DETAIL_ROLLED
    for (u32 offset = start_bytes; offset < room && offset < bytes; offset += sizeof(Word))
      store_bytes(to + offset, observe_bytes<Word>(event_ + offset));
    wakeups().lower(queue.wakeup - 1, start_.stamp.tick);
  }

  Batch& batch_;
  const std::byte* event_;
  CalendarEvent<start_bytes> start_;  ///< A copy of the event's first bytes.
  ActorLocation site_;
  const GroupDetails& group_;
  EventQueue& queue_;
};

}  // namespace ringlet::detail

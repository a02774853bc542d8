// How a CPU shard works on a timeline's window; see windows.hpp. After each batch the window goes
// to the back of the queue, so that the shard files the events that have come.
#include <ringlet/detail/dispatch/calendar_filing.hpp>

#include "backend/cpu/cpu_shard.hpp"

namespace ringlet::detail {

bool CpuShard::run_window(u32 most_messages) {
  const Header head = std::exchange(input_.staged, {}).header;
  auto window = read_as<Window>(message_of(head, batch_.scratch.body(head)));
  TimelineState* timeline =
      lease_.cancelling == 0 ? find_timeline(node_.groups, window.timeline) : nullptr;
  open_outbox();
  if (timeline != nullptr) {
    batch_.window = opened(*timeline, input_.shard, window);
    drain_calendar();
  }
  const bool has_run = timeline != nullptr && (window.step != Window::Step::run ||
                                               run_due(*timeline, window.cursor, most_messages));
  send_outbox(batch_.scratch.words());
  if (has_run && has_filed_hosts_events(node_.queues, input_, window)) {
    arrive(*timeline, window);
  } else if (timeline != nullptr) {
    post_window(node_, input_.shard, window);
  }
  input_.publish_progress(node_.queues, batch_);
  return true;
}

void CpuShard::drain_calendar() {
  const Calendars& calendars = batch_.window.calendars;
  if (batch_.window.end != 0) return drain_bucket(calendars.present());
  for (u32 word = 0; word < ShardCalendar::words; ++word) {
    for (u32 left = observe(calendars.of(input_.shard).occupied[word]); left != 0; left &= left - 1)
      drain_bucket(32 * word + static_cast<u32>(std::countr_zero(left)));
  }
}

void CpuShard::drain_bucket(u32 number) {
  const Calendars& calendars = batch_.window.calendars;
  const CalendarBucket& bucket = calendars.of(input_.shard).buckets[number];
  const u32 count = observe(bucket.count);
  if (count == 0) return;
  constexpr u32 at_once = 16;
  for (u32 first = 0; first < count; first += at_once) {
    const std::byte* events[at_once]{};
    ClaimedPlace claims[at_once];
    for (u32 i = 0; i < std::min(at_once, count - first); ++i)
      events[i] = calendars.event_at(node_.heap, bucket, first + i);
    if (!CalendarFiling::claim(batch_, events, claims)) continue;
    for (u32 i = 0; i < at_once; ++i) {
      if (claims[i].makes_room) CalendarFiling::make_room(batch_, events[i]);
    }
    for (u32 i = 0; i < at_once; ++i) {
      if (claims[i].waits) CalendarFiling::finish(batch_, events[i], claims[i].place);
    }
    take_outbox();
  }
  for (u32 level = 0; level < CalendarBucket::levels; ++level)
    calendars.clear(node_.heap, input_.shard, number, level);
}

bool CpuShard::run_due(TimelineState& timeline, u32& page, u32 most_actors) {
  const Wakeups wakeups{timeline.wakeups, input_.shard};
  const u64 due = ~batch_.window.end;
  std::array<u32, page_wakeups> listed;
  u32 actors = 0;
  for (const u32 pages = wakeups.pages(); page < pages; ++page) {
    for (u64& inverted = wakeups.inverted_page_tick(page); inverted > due;) {
      const u64* ticks = &wakeups.inverted_tick(page * page_wakeups);
      u32 count = 0;
      u64 rest = 0;
      for (u32 i = 0; i < page_wakeups; ++i) {
        listed[count] = page * page_wakeups + i;
        count += ticks[i] > due ? 1 : 0;
        rest = std::max(rest, ticks[i] > due ? 0 : ticks[i]);
      }
      inverted = rest;
      for (u32 i = 0; i < count; ++i) {
        prefetch_events(wakeups, std::span{listed}.first(count).subspan(i));
        run_actor(timeline, wakeups, listed[i]);
        ++actors;
        if (actors < most_actors && !batch_is_over(actors)) continue;
        inverted = ~u64{0};
        return false;
      }
    }
  }
  return true;
}

void CpuShard::prefetch_events(const Wakeups& wakeups, std::span<const u32> coming) const {
  constexpr std::size_t ahead = 4;
  const auto queue_of = [&](std::size_t i) -> const EventQueue* {
    const Header actor = i < coming.size() ? wakeups.actor(coming[i]) : Header{};
    if (actor.bits == 0) return nullptr;
    const GroupEntry& group = node_.groups[actor.group()];
    __builtin_prefetch(group.states + std::size_t{wakeups.slot(coming[i])} * group.state_bytes, 1);
    return node_.groups.details_of(actor).event_queues + wakeups.slot(coming[i]);
  };
  __builtin_prefetch(queue_of(2 * ahead), 1);
  if (const EventQueue* queue = queue_of(ahead); queue != nullptr && queue->events.size != 0) {
    __builtin_prefetch(queue->events.as<std::byte>(), 1);
    __builtin_prefetch(queue->events.as<std::byte>() + 64, 1);
    __builtin_prefetch(queue->events.as<std::byte>() + 128, 1);
  }
}

void CpuShard::run_actor(TimelineState& timeline, const Wakeups& wakeups, u32 wakeup) {
  const Header actor = wakeups.actor(wakeup);
  if (actor.bits == 0) return wakeups.give(wakeup);
  const GroupEntry& group = node_.groups[actor.group()];
  batch_.own_bounds() = {};
  const Handled handled =
      enter({group.type, {group.states, wakeups.slot(wakeup)}, group.extent(), false, true},
            {0, Mode::unpaid}, signal_to(actor, Signal::run_events));
  take_outbox();
  WindowTally& tally = timeline.shard_tallies[input_.shard];
  raise_own(tally.inverted_next, batch_.own_bounds().inverted_next);
  raise_own(tally.past_last, batch_.own_bounds().past_last);
  tally.events += handled.count;
}

void CpuShard::arrive(TimelineState& timeline, const Window& window) {
  const Wakeups wakeups{timeline.wakeups, input_.shard};
  u64& inverted_next = timeline.shard_tallies[input_.shard].inverted_next;
  for (u32 page = 0, pages = wakeups.pages(); page < pages; ++page)
    raise_own(inverted_next, wakeups.inverted_page_tick(page));
  for (u32 word = 0; word < ShardCalendar::words; ++word)
    raise_own(inverted_next, ~batch_.window.calendars.earliest_in(input_.shard, word));
  const Arrival arrival = arrival_of(node_, timeline, input_.shard, window);
  for (u32 peer = 0; peer < node_.links.nodes; ++peer) {
    if (peer != node_.self()) send_arrival(node_, peer, input_.shard, arrival);
  }
  const Windows windows{timeline, window.timeline};
  if (windows.arrive(arrival)) windows.conclude(window.number).take(node_, timeline, input_.shard);
}

}  // namespace ringlet::detail

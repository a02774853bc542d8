// What each node keeps for a timeline, and the messages between a timeline's parts. windows.hpp has
// the protocol.
#pragma once

#include <ringlet/detail/node/calendar.hpp>
#include <ringlet/detail/node/wakeups.hpp>
#include <ringlet/detail/wire/bodies.hpp>
#include <ringlet/notices.hpp>

namespace ringlet::detail {

inline constexpr u32 max_timelines = 16;
inline constexpr u32 max_timeline_groups = 1024;
inline constexpr u32 max_sources = 1024;

/// Why a timeline cannot go on. The greatest over all shards counts.
enum TimelineFailure : u32 {
  no_failure,
  event_fault,  ///< The host gets an EventFault.
  link_loss,    ///< A link has dropped what may have been an event or a note.
};

/// What handlers have done in one window. All zeros stands for nothing, so tallies combine by
/// maximum and by sum.
struct WindowTally {
  u64 inverted_next;  ///< No event that is pending or has been sent is earlier.
  u64 past_last;      ///< One more than the tick of the last event that was handled.
  u64 events;
  u64 results;  ///< Messages for inboxes and services.
  u64 failed;   ///< A TimelineFailure.
  // Only the first shard of each node gives these.
  u64 inverted_horizon;
  u64 inverted_command;
  u64 losses;
};

/// The message of `Signal::window`, which tells a shard to run the events from `start` up to `end`.
struct Window {
  enum class Step : u32 {
    open,        ///< The shard must first send the window to all of its node's shards.
    run,         ///< On the CPU, `cursor` is the first page of wakeups that may still be due.
    await_host,  ///< It has run, and the shard's host queue must get past the ticket `cursor`.
  };

  Header timeline;
  u64 start;
  u64 end;
  /// The host had sent this node all its events before this tick when the window was opened.
  u64 horizon;
  u32 command;  ///< The number of the host's last command by then.
  u32 number;
  Step step;
  u32 cursor;
};

/// The message of `Signal::arrival`, which tells a node that one shard has finished a window.
struct Arrival {
  Header timeline;
  WindowTally tally;
  u32 window;
};

/// The message of `Signal::watermark`, which the host sends to every node.
struct Watermark {
  enum class Kind : u32 {
    command,  ///< The run may go up to `tick`. The one with the highest `number` counts.
    open,     ///< The source `number` starts at `tick`.
    advance,  ///< That source has reached `tick`.
  };

  Header timeline;
  u64 tick;
  u64 least_end;  ///< In a command, the least tick at which a run may find no events left.
  u32 number;
  Kind kind;
};

struct TimelineState {
  Header port;  ///< Where results, reports and faults go.
  u64 lookahead;
  WakeupTable wakeups;
  CalendarTable calendars;
  WindowTally* shard_tallies;  ///< Those of the present window.
  u32 all_shards;              ///< On all nodes.
  u32 old_link_losses;  ///< The count of this node's NodeCounters when the timeline was made.

  /// The arrivals of the present window, and the early ones of the next, by the window's parity.
  struct alignas(128) Barrier {
    WindowTally tally;
    u64 arrivals;
  } barriers[2];

  /// Only the worker that sees a window's last arrival changes these, but for `failed`.
  alignas(128) u64 now;  ///< Every event before this tick has been handled.
  u64 window_end;        ///< Of the present window. It is zero if that is empty.
  u64 past_last;
  u64 events;
  u64 windows;  ///< Those that had events.
  u64 results;
  u32 window_number;
  u32 failed;  ///< Set by the first worker of this node that meets a fault.

  /// The number of the last command, and then the horizon: the least of its limit and the
  /// watermarks. Any worker reads this and `least_end`.
  alignas(128) Word permit;
  u64 least_end;
  u32 lock;  ///< Guards the rest, and changes to those two.
  u32 is_resting;
  u64 agreed_horizon;  ///< The least over all nodes, as of the window before the rest.
  u32 agreed_command;
  u32 source_count;
  u64 limit;
  u64 watermarks[max_sources];
};

/// What a message for a timeline's port is. It starts with an EventStamp that has this as its
/// `message`.
enum class Note : u8 {
  result,  ///< For the port whose id is the stamp's `serial`.
  packed_result,
  report,  ///< Has a TimelineReport.
  fault,   ///< Has an EventFault.
  // These come from a source, whose number is the stamp's `serial`.
  late_lost,  ///< The stamp's `sender` is the count of late events.
  late_dropped,
  source_closed,
  source_abandoned,
};

/// What the first node tells the host after each window.
struct TimelineReport {
  u64 now;
  u64 next;  ///< No pending event is earlier.
  u64 horizon;
  u64 events;
  u64 windows;
  u64 results;  ///< How many have been sent. They are all from before `now`.
  u32 command;
  u32 losses;
  u32 is_resting;
  u32 failed;  ///< A TimelineFailure.
};

struct EventFault {
  enum class Kind : u32 {
    failed,     ///< The handler has failed.
    past,       ///< It has scheduled an event before its own tick.
    lookahead,  ///< It has scheduled an event for another actor too soon.
    endless,    ///< It has scheduled one for `never_tick`.
    outside,    ///< It has scheduled one for an actor that is not on the timeline.
    unfit,      ///< It has told an actor on the timeline what cannot be an event.
    queues,     ///< A send found no room.
    memory,     ///< An event found no room in its receiver's event queue.
    keys,       ///< An event's key found no room in its keyed group.
    spawn,      ///< A spawn has given no actor.
    overtaken,  ///< An event has come after its tick.
  };

  Kind kind;
  u32 index;  ///< The actor's, as `Context::index` gives it.
  Header
      actor;  ///< With the number of the message that it was handling, or `signal_bit` for a hook.
  u64 tick;
  Header to;  ///< The receiver and the message of the send, or `signal_bit` for a spawn.
  u64 wanted_tick;
  Failure failure;
  u64 key[8];
};

/// A message of fixed size for a timeline's port, which takes messages of any size as packed ones.
template <class Body>
struct NoteWith {
  static constexpr u32 body_bytes = std::is_empty_v<Body> ? 0 : sizeof(Body);

  u32 parts[(sizeof(PackedHead) + sizeof(EventStamp) + body_bytes + 3) / 4];

  RINGLET_DETAIL_INLINE static NoteWith of(const EventStamp& stamp, const Body& body) {
    const auto head = PackedHead::at(sizeof stamp + body_bytes, BodyRoute::in_slots, 0);
    NoteWith note{};
    std::byte* to = writable_bytes_of(note);
    copy_bytes(to, bytes_of(head), sizeof head);
    copy_bytes(to + sizeof head, bytes_of(stamp), sizeof stamp);
    copy_bytes(to + sizeof head + sizeof stamp, bytes_of(body), body_bytes);
    return note;
  }
};

constexpr EventStamp stamp_of_note(Note note) { return {0, 0, 0, static_cast<u8>(note), 0, 0}; }
constexpr Header header_of_note(Header port) {
  return Header{port.bits | packed_bit}.with_form(Form::tell);
}

}  // namespace ringlet::detail

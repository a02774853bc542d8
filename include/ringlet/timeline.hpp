/// @file
/// `Timeline`, which runs actors in virtual time, and `Source`, which feeds one while it runs.
#pragma once

#include <ringlet/detail/host/scheduling.hpp>
#include <ringlet/metrics.hpp>
#include <ringlet/sender.hpp>
#include <ringlet/tick.hpp>
#include <string>
#include <vector>

namespace ringlet {

class System;

/// The settings of `System::timeline`.
struct TimelineOptions {
  /// The least number of ticks by which an event for another actor lies ahead of the event that
  /// schedules it. It is at least 1. All events within one lookahead run at once, so give the
  /// largest value that the model allows.
  Tick lookahead = 1;
};

/// What a `Source` does with an event whose tick is before its watermark. It never delivers one,
/// and always counts it.
enum class LateEvents {
  lose,  ///< The event is a [loss](docs/losses.md), which the run's future throws.
  drop,  ///< The event is expected, and only logged.
};

namespace detail {

/// What a host needs in order to feed one source's events.
struct SourceId {
  Header timeline;
  Header port;
  u32 number;
  Tick watermark;
  std::vector<u32> groups;  ///< The first ids of the timeline's groups, in ascending order.

  RINGLET_FIELDS(timeline, port, number, watermark, groups);
};

}  // namespace detail

/// Feeds events into a `Timeline` while that runs, for processing in event time.
///
/// A source has a *watermark*: its promise to schedule no more events before that tick. The
/// timeline runs up to the least of its sources' watermarks. `Timeline::source` makes a source. See
/// [Event time](docs/event-time.md).
///
/// @code
/// ringlet::Source source = timeline.source("clicks");
/// auto done = timeline.run();
/// for (const Click& click : clicks) {
///   source.schedule(sessions[click.user], click, click.time);
///   source.advance(click.time - max_delay);
/// }
/// source.close();
/// done.get();
/// @endcode
///
/// @threads One thread at a time may use it. Give each feeding thread a source of its own.
class Source : public detail::Scheduling<Source> {
 public:
  /// Takes over `other`, which is then closed.
  Source(Source&& other) noexcept;
  Source& operator=(Source&&) = delete;
  /// Closes the source. If an exception is what destroys it, the input is incomplete, so the
  /// timeline fails instead.
  ~Source();

  /// Raises the watermark, which lets the timeline handle the events before it.
  /// @param watermark The new watermark. If it is not above the present one, the call does nothing.
  /// @throws InvalidArgument if the source is closed.
  /// @throws Closed if the system is shutting down.
  void advance(Tick watermark);
  /// The present watermark. A new source starts at the timeline's tick, and a restored one where it
  /// was.
  Tick watermark() const { return id_.watermark; }
  /// How many events of this object have been late.
  std::uint64_t late_events() const { return late_events_; }

  /// Ends the input, so that this source no longer holds the timeline back. A second call does
  /// nothing.
  /// @throws Closed if the system is shutting down.
  void close();

  /// Makes some calls of `schedule` and `advance` one step for checkpoints, as `Sender::feed` does.
  /// @param next_offset The position in the input after this step.
  /// @param send Makes the calls.
  template <class Send>
  void feed(std::uint64_t next_offset, Send&& send) {
    sender_.feed(next_offset, std::forward<Send>(send));
  }
  /// The position in the input from which to go on, as `Sender::offset` gives it.
  std::uint64_t offset() const { return sender_.offset(); }

 private:
  friend class Timeline;
  friend class detail::Scheduling<Source>;
  friend struct detail::UntypedAccess;

  Source(Sender sender, detail::SourceId id, const std::string& name, LateEvents late);

  detail::LaneSet& lanes() const;
  detail::EventEntry enter(detail::Header receiver) const;
  void note_late(std::size_t events, Tick tick, Tick watermark);
  void tell_port(detail::Note note, std::uint64_t count = 0) const;

  Sender sender_;
  detail::SourceId id_;
  std::uint64_t name_hash_;
  LateEvents late_;
  std::uint64_t late_events_ = 0;
  bool is_open_ = true;
  int exceptions_;
};

/// The handle of some groups whose actors run in virtual time, for discrete-event simulation and
/// for streams in event time.
///
/// Each actor handles its events in the order of their ticks, and the results are the same on any
/// backend and any number of threads or nodes. `System::timeline` makes one. See
/// [Timelines](docs/timelines.md).
///
/// The host may schedule events while no run is under way, for the tick `now()` or any later one.
/// Otherwise the `schedule` calls throw `InvalidArgument`. During a run, use a `Source`.
///
/// @code
/// auto timeline = system.timeline({.lookahead = 100}, switches, hosts);
/// timeline.schedule(hosts[0], Start{}, 0);
/// timeline.run_until(1'000'000).get();
/// @endcode
///
/// Every call throws `InvalidArgument` once the timeline has been stopped.
///
/// @threads Any host thread may use it, while its `System` lives. Copies name the same timeline.
class Timeline : public detail::Scheduling<Timeline> {
 public:
  /// Starts to handle all events before a tick, and returns at once.
  ///
  /// If a run is under way, it goes on to the later of the two ticks.
  /// @param end The first tick that is not handled. Afterwards it is `now()`, unless that was
  /// later.
  /// @return A future with no timeout. When it is ready, the inboxes have all results from before
  ///   `end`. It throws `ActorFailed` if a handler has failed, `InvalidArgument` if one has
  ///   scheduled an event too soon, `OutOfMemory` if an event found no room, `Cancelled` after
  ///   `halt`, and any [loss](docs/losses.md).
  /// @throws Closed if the system is shutting down.
  /// @throws InvalidArgument if a restored source would hold the run back, and has not been opened.
  [[nodiscard]] Future<void> run_until(Tick end);

  /// Starts to handle events until none is left and every source is closed.
  /// @return A future as for `run_until`. Afterwards `now()` is one past the last event's tick,
  ///   or the `end` of an earlier run if that is later.
  [[nodiscard]] Future<void> run() { return run_until(end_of_time); }

  /// Handles all events of the next tick that has any, and waits for that. It throws what the
  /// future of `run_until` does.
  /// @return False if no event was pending.
  bool step();

  /// Ends the run that is under way after its present window, and waits for that. A later run goes
  /// on from there.
  /// @throws Timeout if the window does not end within `Options::pause_timeout`.
  /// @throws InvalidArgument if a run is under way and the system is paused.
  void halt();

  /// Every event before this tick has been handled.
  Tick now() const { return progress().now; }
  /// How far the timeline has got, as of its last window. It stops no actor.
  TimelineMetrics progress() const;

  /// Opens a source of events. Open all sources before the run that they feed.
  /// @param name Orders its events among those of other sources for the same tick, and finds its
  ///   watermark and its offset after a restore. It is also the name of its `Sender`.
  /// @param late What becomes of events before the source's watermark.
  /// @throws InvalidArgument if a run is under way, if the name is invalid or in use, or if the
  ///   timeline has had 1,024 other names.
  Source source(const std::string& name, LateEvents late = LateEvents::lose);

 private:
  friend struct detail::Access;
  friend class detail::Scheduling<Timeline>;
  friend struct detail::UntypedAccess;

  Timeline(System& system, detail::Header id) : system_(&system), id_(id) {}

  detail::LaneSet& lanes() const;
  detail::EventEntry enter(detail::Header receiver) const;
  [[noreturn]] static void note_late(std::size_t events, Tick tick, Tick now);

  System* system_;
  detail::Header id_;
};

}  // namespace ringlet

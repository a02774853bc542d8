// The members of Timeline and Source that are not templates, and those of System that concern them.
// coordinator.hpp says how they reach the Runtime.
#include <fmt/format.h>

#include <ringlet/system.hpp>

#include "mailbox/send/envelopes.hpp"
#include "runtime/coordinator.hpp"
#include "runtime/hosts/argument_digest.hpp"
#include "runtime/hosts/flush.hpp"
#include "support/log.hpp"

namespace ringlet {
namespace detail {
namespace {

// These are what one rank may ask of the Runtime by itself.

Header timeline_with(Runtime& runtime, GroupId group) {
  return runtime.timelines().timeline_of(group);
}

TimelineMetrics progress_of(Runtime& runtime, Header timeline) {
  return runtime.timelines().port_of(timeline)->metrics();
}

u64 admit_hosts_event(Runtime& runtime, Header timeline, Header receiver) {
  return runtime.timelines().admit_event(timeline, receiver);
}

void await_timeline_run(Runtime& runtime, Header timeline, u32 command, u64 end, u64 promise) {
  runtime.timelines().port_of(timeline)->await_run(command, end, promise);
}

SourceId open_timeline_source(Runtime& runtime, Header timeline, const std::string& name) {
  return runtime.timelines().open_source(timeline, name);
}

void halt_timeline(Runtime& runtime, Header timeline) { runtime.timelines().halt(timeline); }

}  // namespace

void throw_endless_event() {
  throw InvalidArgument{"an event cannot be scheduled for ringlet::end_of_time"};
}

}  // namespace detail

Timeline System::make_timeline(const TimelineOptions& options,
                               std::span<const detail::GroupId> groups) {
  const auto describe = [&] {
    return detail::CollectiveCall{fmt::format("timeline({})", options.lookahead),
                                  detail::digest_of(std::as_bytes(groups))};
  };
  return detail::Access::make<Timeline>(
      *this, coordinator().together(describe, [&](detail::Runtime& runtime) {
        return runtime.timelines().make(options, groups);
      }));
}

Timeline System::find_timeline(detail::GroupId group) {
  return detail::Access::make<Timeline>(*this,
                                        coordinator().leader().call<&detail::timeline_with>(group));
}

void System::stop(const Timeline& timeline) {
  const detail::Header id = detail::Access::id(timeline);
  await_sends(coordinator().host());
  coordinator().together(
      [&] {
        return detail::CollectiveCall{"stop", id.bits};
      },
      [&](detail::Runtime& runtime) { runtime.timelines().stop(id); });
}

detail::LaneSet& Timeline::lanes() const { return *system_->front().lanes; }

detail::EventEntry Timeline::enter(detail::Header receiver) const {
  const detail::Coordinator& coordinator = system_->coordinator();
  return {lanes(), coordinator.rank(), detail::host_origin,
          coordinator.leader().call<&detail::admit_hosts_event>(id_, receiver)};
}

void Timeline::note_late(std::size_t /*events*/, Tick tick, Tick now) {
  throw InvalidArgument{fmt::format(
      "an event at tick {} is in the past: the timeline has reached tick {}", tick, now)};
}

Future<void> Timeline::run_until(Tick end) {
  const detail::Coordinator& coordinator = system_->coordinator();
  // The command must not overtake the events that any thread has scheduled.
  await_sends(coordinator.host(), detail::Lanes::OtherThreads::included);
  const detail::u32 command = coordinator.together(
      [&] {
        return detail::CollectiveCall{fmt::format("run_until({})", end), id_.bits};
      },
      [&](detail::Runtime& runtime) { return runtime.timelines().start_run(id_, end); });
  detail::AskHandle ask =
      ask_at_once(lanes(), 1, sizeof(detail::u32), forever, [&](detail::Ask& own) {
        coordinator.leader().call<&detail::await_timeline_run>(
            id_, command, end, own.token(0, detail::AnswerPath::relayed));
      });
  // As for a phase, the answer is a count of losses, which the future then throws.
  ask->set_signal(detail::Signal::await_quiet);
  return detail::Access::make<Future<void>>(std::move(ask));
}

bool Timeline::step() {
  // Each rank must go round as often, so they read the timeline together.
  const auto look = [&] {
    return system_->coordinator().together(
        [&] {
          return detail::CollectiveCall{"step", id_.bits};
        },
        [&](detail::Runtime& runtime) {
          const auto port = runtime.timelines().port_of(id_);
          port->tick_between_runs("wait for it before a step");
          return std::array{port->next_tick(), port->metrics().events};
        });
  };
  const std::uint64_t events_before = look()[1];
  run_until(0).get();
  // The next tick is only a bound, and its events may have been cancelled.
  for (;;) {
    const auto [next, events] = look();
    if (events != events_before || next == end_of_time) return events != events_before;
    run_until(next + 1).get();
  }
}

void Timeline::halt() { system_->coordinator().leader().call<&detail::halt_timeline>(id_); }

TimelineMetrics Timeline::progress() const {
  return system_->coordinator().leader().call<&detail::progress_of>(id_);
}

Source Timeline::source(const std::string& name, LateEvents late) {
  Sender sender = system_->sender(name);
  // An earlier source of that name may have just been closed.
  await_sends(system_->coordinator().host());
  return {std::move(sender),
          system_->coordinator().leader().call<&detail::open_timeline_source>(id_, name), name,
          late};
}

Source::Source(Sender sender, detail::SourceId id, const std::string& name, LateEvents late)
    : sender_(std::move(sender)),
      id_(std::move(id)),
      name_hash_(detail::hash_of_key(name)),
      late_(late),
      exceptions_(std::uncaught_exceptions()) {}

Source::Source(Source&& other) noexcept
    : sender_(std::move(other.sender_)),
      id_(std::move(other.id_)),
      name_hash_(other.name_hash_),
      late_(other.late_),
      late_events_(other.late_events_),
      is_open_(std::exchange(other.is_open_, false)),
      exceptions_(std::uncaught_exceptions()) {}

Source::~Source() {
  try {
    if (!is_open_) return;
    std::uncaught_exceptions() > exceptions_ ? tell_port(detail::Note::source_abandoned) : close();
  } catch (const std::exception& error) {
    // The system is ending, which ends the timeline's runs too.
    detail::log().debug("a source was not closed: {}", error.what());
  }
}

detail::LaneSet& Source::lanes() const {
  if (!is_open_) throw InvalidArgument{"the source is closed, or was moved from"};
  return *sender_.front().lanes;
}

detail::EventEntry Source::enter(detail::Header receiver) const {
  detail::LaneSet& own = lanes();
  if (!std::ranges::binary_search(id_.groups, first_id_of(receiver)))
    detail::throw_outside_timeline();
  return {own, name_hash_, detail::source_origin, id_.watermark};
}

void Source::tell_port(detail::Note note, std::uint64_t count) const {
  detail::EventStamp stamp = stamp_of_note(note);
  stamp.sender = count;
  stamp.serial = id_.number;
  const detail::Backpressure::Exemption exemption;
  tell(lanes(), header_of_note(id_.port), wire_bytes(stamp));
}

void Source::note_late(std::size_t events, Tick /*tick*/, Tick /*watermark*/) {
  late_events_ += events;
  tell_port(late_ == LateEvents::lose ? detail::Note::late_lost : detail::Note::late_dropped,
            events);
}

void Source::advance(Tick watermark) {
  detail::LaneSet& own = lanes();
  if (watermark <= id_.watermark) return;
  id_.watermark = watermark;
  const detail::InterruptionScope uninterrupted{nullptr};
  const detail::Backpressure::Exemption exemption;
  detail::retry_while_full([&] {
    send_to_all_nodes(own,
                      {id_.timeline, watermark, 0, id_.number, detail::Watermark::Kind::advance});
  });
}

void Source::close() {
  if (!is_open_) return;
  if (lanes().path().ports.find(id_.port) || lanes().path().ports.is_elsewhere(id_.port))
    tell_port(detail::Note::source_closed);
  advance(end_of_time);
  is_open_ = false;
}

}  // namespace ringlet

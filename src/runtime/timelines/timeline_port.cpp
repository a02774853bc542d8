#include "runtime/timelines/timeline_port.hpp"

#include <fmt/format.h>

#include <ringlet/error.hpp>

#include "runtime/timelines/fault_text.hpp"
#include "support/printable.hpp"
#include "support/queue_bytes.hpp"

namespace ringlet::detail {
namespace {

template <class T>
T note_part(Bytes bytes) {
  T value{};
  std::ranges::copy(bytes.first(std::min(bytes.size(), sizeof value)), writable_bytes_of(value));
  return value;
}

}  // namespace

TimelinePort::TimelinePort(PortParts parts, const ReceiverNames& names, Header timeline,
                           const StoredTimeline& start)
    : Port(PortKind::service, {variable_size, type_layout<u64>(), type_layout<void>()}, {}),
      parts_(parts),
      names_(names),
      timeline_(timeline),
      lookahead_(start.lookahead),
      results_(parts),
      last_{start.now, start.now, 0, start.events, start.windows, 0, 0, 0, 1, 0},
      late_events_(start.late_events),
      sources_(start.sources),
      unopened_(start.sources),
      least_end_(start.least_end) {}

void TimelinePort::deliver(Bytes message, u64 /*promise*/) {
  const auto stamp = note_part<EventStamp>(message);
  const Bytes body = message.subspan(sizeof stamp);
  const Note note{stamp.message};
  const std::lock_guard lock{mutex_};
  if (note == Note::result || note == Note::packed_result) {
    results_.add(stamp, body);
  } else if (note == Note::report) {
    take_report(note_part<TimelineReport>(body));
  } else if (note != Note::fault) {
    take_from_source(note, stamp);
  } else if (!failure_) {
    failure_ = error_for(note_part<EventFault>(body), lookahead_, names_, parts_.status.options);
  }
  bool has_news = failure_ != nullptr;
  for (; const auto report = results_.release(); has_news = true) {
    if (last_.failed != link_loss) last_ = *report;
  }
  if (has_news) settle_waiters();
}

void TimelinePort::take_report(const TimelineReport& report) {
  if (report.failed != link_loss) return results_.add(report);
  // Its results, or its fault, may never come.
  last_ = report;
  if (failure_) return;
  failure_ = std::make_exception_ptr(OutOfMemory{fmt::format(
      "a timeline's message from another node found no room: the queues were full at {}",
      queue_limit_text(parts_.status.options))});
}

void TimelinePort::take_from_source(Note note, const EventStamp& stamp) {
  StoredSource& source = sources_.at(stamp.serial);
  if (note == Note::source_closed) {
    source.watermark = never_tick;
  } else if (note != Note::source_abandoned) {
    late_events_ += stamp.sender;
    parts_.dead_letters.count_late_events(
        note == Note::late_lost ? Cause::late : Cause::late_dropped, timeline_, stamp.sender);
  } else if (!failure_) {
    failure_ = std::make_exception_ptr(
        Cancelled{fmt::format("the timeline has lost its input: an exception destroyed the source "
                              "'{}' before it was closed",
                              printable(source.name))});
  }
}

bool TimelinePort::has_reached(u32 command, u64 end) const {
  if (last_.command < command || last_.failed != 0) return false;
  const bool is_exhausted = last_.horizon == never_tick && last_.next == never_tick;
  return last_.is_resting != 0 ? last_.now >= end || is_exhausted : last_.now > end;
}

void TimelinePort::settle_waiters() {
  // A fault and the report of its window may come from different nodes.
  const bool has_failed = failure_ && last_.is_resting != 0;
  if (has_failed || (last_.is_resting != 0 && has_reached(run_command_, limit_)))
    is_running_ = false;
  std::erase_if(waiters_, [&](const Waiter& waiter) {
    if (has_failed) {
      parts_.replies.fail(waiter.promise, failure_);
    } else if (has_reached(waiter.command, waiter.end)) {
      parts_.replies.settle(waiter.promise, status_ok, wire_bytes(last_.losses));
    } else if (!is_running_) {
      parts_.replies.fail(waiter.promise, std::make_exception_ptr(Cancelled{fmt::format(
                                              "the run was halted at tick {}", last_.now)}));
    } else {
      return false;
    }
    return true;
  });
  if (last_.is_resting != 0) parts_.status.event_count.notify();
}

TimelinePort::Command TimelinePort::start_run(u64 end) {
  const std::lock_guard lock{mutex_};
  if (is_stopping_) throw InvalidArgument{"the timeline is being stopped"};
  for (const StoredSource& source : unopened_) {
    if (source.watermark >= end) continue;
    throw InvalidArgument{fmt::format(
        "the restored source '{}' holds the timeline at tick {}; open it again before the run",
        printable(source.name), source.watermark)};
  }
  if (end != never_tick) least_end_ = std::max(least_end_, end);
  limit_ = std::max(end, is_running_ ? limit_ : last_.now);
  Command command = next_command(limit_);
  run_command_ = command.number;
  if (!failure_) is_running_ = true;
  if (failure_ || is_suspended_) command.timeline = {};
  return command;
}

void TimelinePort::await_run(u32 command, u64 end, u64 promise) {
  const std::lock_guard lock{mutex_};
  waiters_.push_back({command, end, promise});
  settle_waiters();
}

TimelinePort::Command TimelinePort::halt_command() {
  // After a source has failed the timeline, the other sources can still make it run.
  if (!is_running_ && !failure_) return {};
  const Command command = next_command(0);
  halt_command_ = command.number;
  return command;
}

TimelinePort::Command TimelinePort::halt() {
  const std::lock_guard lock{mutex_};
  const Command command = halt_command();
  limit_ = 0;
  run_command_ = command.number;
  return command;
}

void TimelinePort::set_stopping(bool is_stopping) {
  const std::lock_guard lock{mutex_};
  is_stopping_ = is_stopping;
}

TimelinePort::Command TimelinePort::suspend() {
  const std::lock_guard lock{mutex_};
  is_suspended_ = true;
  return halt_command();
}

TimelinePort::Command TimelinePort::end_suspension() {
  const std::lock_guard lock{mutex_};
  is_suspended_ = false;
  return is_running_ ? next_command(limit_) : Command{};
}

bool TimelinePort::is_at_rest() const {
  const std::lock_guard lock{mutex_};
  // Another thread may have started a new run since a halt.
  if (is_running_ && !is_suspended_ && run_command_ > halt_command_) return true;
  return last_.is_resting != 0 && last_.command >= halt_command_;
}

TimelineMetrics TimelinePort::metrics() const {
  const std::lock_guard lock{mutex_};
  return {last_.now, last_.events, last_.windows, late_events_, is_running_};
}

u64 TimelinePort::next_tick() const {
  const std::lock_guard lock{mutex_};
  return std::max(last_.next, last_.now);
}

u64 TimelinePort::least_end() const {
  const std::lock_guard lock{mutex_};
  return least_end_;
}

void TimelinePort::throw_if_failed() const {
  const std::lock_guard lock{mutex_};
  if (failure_) std::rethrow_exception(failure_);
}

u64 TimelinePort::tick_between_runs(std::string_view action) const {
  const std::lock_guard lock{mutex_};
  if (!is_running_) return last_.now;
  throw InvalidArgument{fmt::format("a run of the timeline is under way: {}", action)};
}

Watermark TimelinePort::open_source(const std::string& name) {
  const u64 now = tick_between_runs("open all sources before the run");
  const std::lock_guard lock{mutex_};
  auto found = std::ranges::find(sources_, hash_of_key(name),
                                 [](const StoredSource& each) { return hash_of_key(each.name); });
  if (found != sources_.end() && found->name != name) {
    throw InvalidArgument{fmt::format("the names '{}' and '{}' have the same hash; choose another",
                                      printable(name), printable(found->name))};
  }
  if (found == sources_.end()) {
    if (sources_.size() == max_sources)
      throw InvalidArgument{fmt::format("a timeline has at most {} names of sources", max_sources)};
    found = sources_.insert(found, {name, now});
  }
  std::erase_if(unopened_, [&](const StoredSource& each) { return each.name == name; });
  if (found->watermark == never_tick) found->watermark = now;
  return {timeline_, found->watermark, 0, static_cast<u32>(found - sources_.begin()),
          Watermark::Kind::open};
}

std::vector<StoredSource> TimelinePort::sources() const {
  const std::lock_guard lock{mutex_};
  return sources_;
}

}  // namespace ringlet::detail

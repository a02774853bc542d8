#include "runtime/timelines/timelines.hpp"

#include <fmt/format.h>

#include <ringlet/detail/node/answers.hpp>
#include <ringlet/error.hpp>

#include "runtime/hosts/flush.hpp"
#include "runtime/timelines/timeline_memory.hpp"
#include "support/log.hpp"

namespace ringlet::detail {

void send_to_all_nodes(LaneSet& lanes, const Watermark& watermark) {
  if (watermark.timeline.bits == 0) return;
  for (u32 node = 0; node < lanes.path().routing.topology().node_count; ++node)
    tell(lanes, signal_to(system_actor_on(node, 0), Signal::watermark), wire_bytes(watermark));
}

void throw_outside_timeline() {
  throw InvalidArgument{"the event's receiver is not in one of this timeline's groups"};
}

bool Timelines::Entry::has(Header actor) const {
  return std::ranges::any_of(
      groups, [&](GroupId group) { return first_id_of(group.first) == first_id_of(actor); });
}

Timelines::Entries Timelines::entries() const {
  const std::lock_guard lock{mutex_};
  return entries_;
}

std::shared_ptr<const Timelines::Entry> Timelines::find(Header timeline) const {
  const std::lock_guard lock{mutex_};
  for (const auto& entry : entries_) {
    if (entry->address == timeline) return entry;
  }
  throw InvalidArgument{"the timeline was stopped, or belongs to another system"};
}

Header Timelines::timeline_of(GroupId group) const {
  const Leases::Hold hold{node_.leases, Leases::Hold::Nodes::none_yet};
  const Header timeline = groups_.record_of(group).timeline;
  if (timeline.bits == 0) throw InvalidArgument{"the group is on no timeline"};
  return timeline;
}

std::vector<TimelineMetrics> Timelines::metrics() const {
  std::vector<TimelineMetrics> all;
  for (const auto& entry : entries()) all.push_back(entry->port->metrics());
  return all;
}

Header Timelines::make(const TimelineOptions& options, std::span<const GroupId> groups) {
  if (options.lookahead == 0) throw InvalidArgument{"a timeline's lookahead is at least 1"};
  const CheckpointBarrier::SharedLock uncut{node_.status.checkpoint_barrier};
  const auto alone = groups_.exclude_changes();
  groups_.check_open();
  // Anything that would refuse the start events must do so before the timeline exists.
  LaneSet& lanes = host_.lanes().of_this_thread();
  node_.status.check_sender();
  StoredTimeline plan{.lookahead = options.lookahead};
  std::vector<GroupId> starting;
  for (const GroupId group : groups) {
    const Groups::Record& record = groups_.whole_record_of(group);
    if (record.timeline.bits != 0 || std::ranges::count(plan.groups, group.first.bits) != 0) {
      throw InvalidArgument{
          fmt::format("{} is on a timeline already",
                      host_.mailbox().registry.receiver_names.of(group.first)->whole)};
    }
    plan.groups.push_back(group.first.bits);
    if (!group.first.pooled() && record.type->dispatch_flags.has_start_hook())
      starting.push_back({signal_to(group.first, Signal::event, Form::continuation), group.count});
  }
  if (entries().size() == max_timelines)
    throw InvalidArgument{
        fmt::format("a system holds at most {} timelines at once", max_timelines)};
  Header timeline;
  {
    const Leases::Hold hold{node_.leases};
    timeline = add(plan, std::nullopt);
  }
  const Backpressure::Exemption exemption;
  const auto start = WireEvent<NoKey, NoValue>::of({0, 0, start_origin, 0, 0, 0}, {}, {});
  for (const GroupId group : starting) broadcast(lanes, group, wire_bytes(start));
  await_sends(host_);
  return timeline;
}

Header Timelines::add(const StoredTimeline& stored, std::optional<Header> at) {
  Mailbox& mailbox = host_.mailbox();
  GroupMemory memory = GroupMemory::for_builtin(node_.node_set, 0, 1, at);
  Entry entry{memory.first(),
              stored.lookahead,
              {},
              std::make_shared<TimelinePort>(mailbox.port_parts(), mailbox.registry.receiver_names,
                                             memory.first(), stored)};
  for (const u64 first : stored.groups)
    entry.groups.push_back({{first}, groups_.find({first})->memory.positions()});
  mailbox.registry.ports.add(entry.port, 0);
  try {
    allocate_timeline(node_.node_set, memory, entry.port->address(), stored);
    groups_.add_timeline(std::move(memory));
    attach(entry, at.has_value());
  } catch (...) {
    mailbox.registry.ports.remove(entry.port->address());
    throw;
  }
  const std::lock_guard lock{mutex_};
  if (suspensions_ != 0) entry.port->suspend();
  return entries_.emplace_back(std::make_shared<const Entry>(std::move(entry)))->address;
}

void Timelines::attach(const Entry& entry, bool has_events) {
  std::vector<const Groups::Record*> records;
  records.reserve(entry.groups.size());
  for (const GroupId group : entry.groups) {
    groups_.set_timeline(group, entry.address);
    records.push_back(groups_.find(group.first));
  }
  const GroupMemory& memory = groups_.find(entry.address)->memory;
  for (NodeMemory& node : node_.node_set) {
    attach_groups(node, memory, records);
    if (has_events) rebuild_wakeups(node, memory, records, entry.port->metrics().now);
  }
}

void Timelines::stop(Header timeline) {
  const auto entry = find(timeline);
  entry->port->set_stopping(true);
  try {
    halt(timeline);
  } catch (...) {
    entry->port->set_stopping(false);
    throw;
  }
  // No checkpoint may see the timeline with only some of its groups.
  const CheckpointBarrier::SharedLock uncut{node_.status.checkpoint_barrier};
  for (std::vector<GroupId> left = entry->groups; !left.empty();) {
    groups_.stop(left.back(), timeline);
    left.pop_back();
    const std::lock_guard lock{mutex_};
    for (auto& each : entries_) {
      if (each->address == timeline)
        each = std::make_shared<const Entry>(Entry{timeline, entry->lookahead, left, entry->port});
    }
  }
  groups_.stop({timeline, 1});
  host_.mailbox().registry.ports.remove(entry->port->address());
  const std::lock_guard lock{mutex_};
  std::erase_if(entries_, [&](const auto& each) { return each->address == timeline; });
}

void Timelines::send(const Watermark& command) {
  if (command.timeline.bits == 0) return;
  const Backpressure::Exemption exemption;
  // A command that is given up would leave its waiters waiting for ever.
  const InterruptionScope uninterrupted{nullptr};
  retry_while_full([&] { send_to_all_nodes(host_.lanes().of_this_thread(), command); });
}

u32 Timelines::start_run(Header timeline, u64 end) {
  const auto port = port_of(timeline);
  node_.status.check_sender();
  const Watermark command = port->start_run(end);
  send(command);
  return command.number;
}

void Timelines::await_rest(const TimelinePort& port) const {
  Status& status = node_.status;
  const auto is_over = [&] { return port.is_at_rest() || status.finished(); };
  if (is_over()) return;
  if (status.gate.any(Gate::paused))
    throw InvalidArgument{"a running timeline must finish its window, and the system is paused"};
  if (status.event_count.wait(status.event_count.after(status.options.pause_timeout), is_over))
    return;
  throw Timeout{fmt::format("a timeline's window did not end within Options::pause_timeout, {} s",
                            seconds(status.options.pause_timeout))};
}

void Timelines::halt(Header timeline) {
  const auto port = port_of(timeline);
  if (node_.status.gate.any(Gate::closed)) return;
  send(port->halt());
  await_rest(*port);
}

u64 Timelines::admit_event(Header timeline, Header receiver) const {
  const auto entry = find(timeline);
  if (!entry->has(receiver)) throw_outside_timeline();
  return entry->port->tick_between_runs("wait for it, or schedule events through a Source");
}

SourceId Timelines::open_source(Header timeline, const std::string& name) {
  const CheckpointBarrier::SharedLock uncut{node_.status.checkpoint_barrier};
  const auto entry = find(timeline);
  const InterruptionScope uninterrupted{nullptr};
  const Watermark opening = entry->port->open_source(name);
  send(opening);
  // The source's own watermarks take other lanes, and must not overtake this one.
  flush(host_);
  SourceId source{timeline, entry->port->address(), opening.number, opening.tick, {}};
  for (const GroupId group : entry->groups) source.groups.push_back(first_id_of(group.first));
  std::ranges::sort(source.groups);
  return source;
}

Timelines::Suspension::Suspension(Timelines& timelines) : timelines_(timelines) {
  std::unique_lock lock{timelines.mutex_};
  const Entries entries = timelines.entries_;
  std::vector<Watermark> commands;
  for (std::size_t i = 0; timelines.suspensions_ == 0 && i < entries.size(); ++i)
    commands.push_back(entries[i]->port->suspend());
  ++timelines.suspensions_;
  lock.unlock();
  try {
    for (const Watermark& command : commands) timelines.send(command);
    for (const auto& entry : entries) timelines.await_rest(*entry->port);
  } catch (...) {
    timelines.end_suspension();
    throw;
  }
}

void Timelines::end_suspension() noexcept try {
  std::unique_lock lock{mutex_};
  if (--suspensions_ != 0) return;
  std::vector<Watermark> commands;
  for (const auto& entry : entries_) commands.push_back(entry->port->end_suspension());
  lock.unlock();
  for (const Watermark& command : commands) send(command);
} catch (const std::exception& error) {
  // The system is ending, which ends the runs' futures too.
  log().debug("a timeline does not run on: {}", error.what());
}

std::vector<StoredTimeline> Timelines::save() const {
  std::vector<StoredTimeline> all;
  for (const auto& entry : entries()) {
    try {
      entry->port->throw_if_failed();
    } catch (const Error& error) {
      throw CheckpointError{fmt::format("a timeline has failed: {}", error.what())};
    }
    const TimelineMetrics metrics = entry->port->metrics();
    StoredTimeline& stored = all.emplace_back(StoredTimeline{entry->address.bits,
                                                             entry->lookahead,
                                                             {},
                                                             metrics.now,
                                                             metrics.events,
                                                             metrics.windows,
                                                             metrics.late_events,
                                                             entry->port->sources()});
    for (const GroupId group : entry->groups) stored.groups.push_back(group.first.bits);
    stored.least_end = entry->port->least_end();
    read_progress(node_.node_set, groups_.find(entry->address)->memory, stored);
  }
  return all;
}

void Timelines::restore(const StoredTimeline& stored) { add(stored, Header{stored.address}); }

void Timelines::forget_all() {
  const std::lock_guard lock{mutex_};
  for (const auto& entry : std::exchange(entries_, {}))
    host_.mailbox().registry.ports.remove(entry->port->address());
}

void Timelines::note_moved(std::span<const Header> groups) {
  for (const auto& entry : entries()) {
    if (std::ranges::any_of(groups, [&](Header group) { return entry->has(group); }))
      attach(*entry, true);
  }
}

}  // namespace ringlet::detail

// Taking a cut. While the actors stand still, their memory is only copied; it is read afterwards.
#include <fmt/core.h>

#include <ringlet/builtins.cuh>

#include "runtime/checkpoint/checkpoints.hpp"
#include "runtime/checkpoint/messages.hpp"

namespace ringlet::detail {
namespace {

u32 ever_used(NodeBackend& backend, const FreeList& list) {
  return list.capacity == 0
             ? 0
             : std::min(fetch(backend, list.counters, 1).front().fresh, list.capacity);
}

StoredSupervision stored_form(const Supervision& policy) {
  return {static_cast<u8>(policy.on_failure), policy.max_restarts,
          policy.restart_window.count(),      policy.escalate_at_limit,
          Access::id(policy.supervisor).bits, policy.log_failures};
}

class Cutter {
 public:
  explicit Cutter(SystemParts system) : system_(system), backend_(system.node.backend) {}

  /// Between leases.
  void copy() {
    Mailbox& mailbox = system_.node.mailbox;
    const Node& node = system_.node.memory.node();
    cut_ = clock_reading();
    for (const auto& [id, record] : system_.groups.records()) {
      record.type != nullptr            ? copy_actors(record)
      : record.entry.type == topic_type ? copy_topic(record)
                                        : copy_phase(record);
    }
    for (const BufferEntry& buffer : system_.buffers.entries()) {
      image_.buffers.push_back({buffer.id, Blob::snapshot(backend_, buffer.data, buffer.bytes)});
    }
    const u32 timers = ever_used(backend_, node.timers.free);
    timers_ = Blob::snapshot(backend_, node.timers.records, timers);
    urgencies_ = Blob::snapshot(backend_, node.timers.urgencies, timers);
    monitors_ =
        Blob::snapshot(backend_, node.monitors.records, ever_used(backend_, node.monitors.free));

    image_.messages = save_messages(system_.node);
    image_.dead_letter_receiver = node.dead_letter_receiver.bits;
    image_.address_floors = AddressRange::floors();
    image_.buffers_dealt = Buffers::ids_dealt();
    image_.offsets = mailbox.names.offsets();
    image_.values = mailbox.names.values();
    for (const auto& [name, port] : mailbox.ports.named()) image_.ports[name] = port->cut();
  }

  Image read() && {
    const std::vector<Monitor> monitors = monitors_.values<Monitor>();
    for (std::size_t i = 0; i < copies_.size(); ++i)
      read_group(image_.groups[i], copies_[i], monitors);
    read_timers();
    return std::move(image_);
  }

 private:
  struct GroupCopy {
    Blob lives{};
    Blob free_cells{};
  };

  u32 number_of(const ActorType& type) {
    const auto [known, fresh] = type_numbers_.emplace(&type, static_cast<u32>(image_.types.size()));
    if (!fresh) return known->second;
    StoredActorType& stored = image_.types.emplace_back(StoredActorType{
        NamedLayout::of(type.state), {}, type.traits.lifecycle, static_cast<u8>(type.traits.key)});
    for (const MessageType& each : type.messages)
      stored.messages.push_back(StoredMessageType::of(each));
    return known->second;
  }

  void copy_actors(const Groups::Record& record) {
    const GroupDetails& details = record.memory.details;
    const bool pooled = details.first.pooled();
    const GroupKind kind = !pooled                      ? GroupKind::spawned
                           : details.buckets != nullptr ? GroupKind::keyed
                                                        : GroupKind::pool;
    const std::size_t size = record.type->size;
    StoredGroup& group = image_.groups.emplace_back();
    GroupCopy& copy = copies_.emplace_back();
    group.first = details.first.bits;
    group.type = number_of(*record.type);
    group.kind = static_cast<u8>(kind);
    group.capacity = pooled ? details.free.capacity : record.entry.count;
    group.used = pooled ? ever_used(backend_, details.free) : group.capacity;
    group.states = Blob::snapshot(backend_, record.memory.states, group.used * size);
    if (details.lives == nullptr) return;

    group.supervision = stored_form(details.supervision);
    group.expire_after = details.expire_after;
    group.initial = Blob::snapshot(backend_, details.initial, size);
    if (details.restart_states != nullptr) {
      group.restart_states = Blob::snapshot(backend_, details.restart_states, group.used * size);
    }
    copy.lives = Blob::snapshot(backend_, details.lives, group.used);
    if (!pooled) return;

    group.highest_number = fetch(backend_, &record.memory.node_details->highest_number, 1).front();
    copy.free_cells =
        Blob::snapshot(backend_, details.free.cells, std::size_t{details.free.mask} + 1);
    if (kind != GroupKind::keyed) return;
    group.buckets = Blob::snapshot(backend_, details.buckets, details.positions);
    group.keys = Blob::snapshot(backend_, details.keys, group.used * record.type->key_size);
  }

  void copy_topic(const Groups::Record& record) {
    const auto table =
        fetch(backend_, reinterpret_cast<const TopicTable*>(record.memory.states), 1).front();
    const auto counts = fetch(backend_, table.counts, table.parts);
    const auto places =
        fetch(backend_, table.subscribers, std::size_t{table.parts} * table.part_capacity);
    StoredTopic topic{table.root.bits, record.memory.subscribers, table.message_bytes, {}};
    for (std::size_t part = 0; part < table.parts; ++part) {
      for (u32 i = 0; i < counts[part]; ++i)
        topic.subscribers.push_back(places[part * table.part_capacity + i].bits);
    }
    image_.topics.push_back(std::move(topic));
  }

  void copy_phase(const Groups::Record& record) {
    const auto state =
        fetch(backend_, reinterpret_cast<const PhaseState*>(record.memory.states), 1).front();
    StoredPhase phase{
        record.memory.addresses.first().bits, {}, state.waves != 0 ? state.listener.bits : 0};
    for (const Header group : state.groups) {
      if (group.bits != 0) phase.groups.push_back(group.bits);
    }
    image_.phases.push_back(std::move(phase));
  }

  void read_group(StoredGroup& group, const GroupCopy& copy,
                  const std::vector<Monitor>& monitors) const {
    for (const Life& life : copy.lives.values<Life>()) {
      StoredLife& stored = group.lives.emplace_back(
          StoredLife{life.address.bits,
                     static_cast<u8>(life.stage),
                     life.next,
                     life.epoch,
                     life.parent.bits,
                     life.expiry.bits != 0 ? from_cut(life.last_message, cut_) : 0,
                     life.expiry.bits,
                     {}});
      // An ended life's list has been given back.
      if (life.stage == LifeStage::ended) continue;
      for (Link link = life.monitors; link != 0; link = monitors.at(link - 1).next) {
        stored.watchers.push_back(monitors.at(link - 1).watcher.bits);
      }
    }
    group.returned = copy.free_cells.values<u64>();
    std::erase(group.returned, 0);
  }

  void read_timers() {
    const std::vector<u64> urgencies = urgencies_.values<u64>();
    for (const TimerRecord& record : timers_.values<TimerRecord>()) {
      const auto number = static_cast<u32>(image_.timers.size());
      StoredTimer& timer =
          image_.timers.emplace_back(StoredTimer{record.owner, record.serial, 0, 0, 0, 0, {}});
      if (record.owner == 0) continue;
      timer.alarm = record.given_up == TimerToken::of(number, record.serial).bits
                        ? StoredTimer::given_up
                    : urgencies[number] == TimerTable::fired ? StoredTimer::fired
                    : urgencies[number] != 0                 ? StoredTimer::set
                                                             : StoredTimer::unset;
      timer.due = from_cut(record.plan.due, cut_);
      timer.period = record.plan.period;
      timer.epoch = record.plan.epoch;
      timer.payload = std::to_array(record.plan.payload.parts);
    }
  }

  SystemParts system_;
  NodeBackend& backend_;
  Image image_{};
  u64 cut_ = 0;
  std::map<const ActorType*, u32> type_numbers_;
  std::vector<GroupCopy> copies_;  ///< For each of the image's groups.
  Blob timers_;
  Blob urgencies_;
  Blob monitors_;
};

/// Whether the services and callbacks have passed on all that they held. No lease runs.
bool host_settles(Mailbox& mailbox, Deadline deadline) {
  mailbox.courier.collect(true);
  return mailbox.status.pulse.wait(deadline, [&] {
    const u64 settled = mailbox.status.jobs_settled();
    return mailbox.status.jobs_queued() == settled;
  });
}

}  // namespace

Cut take_cut(SystemParts system) {
  Mailbox& mailbox = system.node.mailbox;
  const Duration timeout = mailbox.status.options.pause_timeout;
  const Deadline deadline = deadline_after(timeout);
  Cutter cutter{system};
  Duration pause{};
  const auto try_cut = [&](Duration patience) {
    const Turnstile::Closure closure{mailbox.turnstile,
                                     std::min(deadline, deadline_after(patience))};
    if (!closure.emptied()) return false;
    const Deadline start = Clock::now();
    const Keeper::Hold hold{system.node.keeper};
    const bool settled = host_settles(mailbox, std::min(deadline, deadline_after(patience)));
    if (settled) cutter.copy();
    pause += Clock::now() - start;
    return settled;
  };
  // Services, feeds and actors may be waiting for each other. Then all run again, and get longer.
  for (Duration patience = std::chrono::milliseconds{1}; !try_cut(patience); patience *= 2) {
    if (Clock::now() >= deadline) {
      throw Timeout{
          fmt::format("a feed, a service, a callback, a spawn or a stop was still under way after "
                      "Options::pause_timeout, {} s",
                      seconds(timeout))};
    }
    std::this_thread::sleep_until(std::min(deadline, deadline_after(patience)));
  }
  return {std::move(cutter).read(), pause};
}

}  // namespace ringlet::detail

// Putting an image into a system that has never run. Whatever can be refused comes first, and can
// be taken back.
#include <fmt/core.h>

#include <ringlet/builtins.cuh>

#include "runtime/checkpoint/checkpoints.hpp"
#include "runtime/checkpoint/messages.hpp"
#include "runtime/checkpoint/type_match.hpp"
#include "support/printable.hpp"

namespace ringlet::detail {
namespace {

Supervision live_form(const StoredSupervision& stored) {
  return {OnFailure{stored.on_failure},
          stored.max_restarts,
          Duration{stored.restart_window},
          stored.escalate_at_limit != 0,
          Access::make<AnyRef>(Header{stored.supervisor}),
          stored.log_failures != 0};
}

class Restorer {
 public:
  Restorer(SystemParts system, Image& image, const KnownTypes& known)
      : system_(system), backend_(system.node.backend), image_(image) {
    types_.reserve(image.types.size());
    for (const StoredActorType& type : image.types) types_.emplace_back(type, known);
  }

  void restore() {
    check_ports();
    std::optional<QueueDraft> queues;
    try {
      for (const StoredGroup& group : image_.groups) add_actors(group);
      for (const StoredTopic& topic : image_.topics) add_topic(topic);
      for (const StoredPhase& phase : image_.phases) add_phase(phase);
      for (const StoredBuffer& buffer : image_.buffers)
        system_.buffers.restore(buffer.id, buffer.bytes.bytes);
      check_tables();
      draft_messages(queues.emplace(system_.node));
    } catch (...) {
      system_.groups.forget_all();
      system_.buffers.forget_all();
      throw;
    }

    const Node& node = system_.node.memory.node();
    queues->upload();
    put_timers(node.timers);
    if (!monitors_.empty()) {
      store<Monitor>(backend_, node.monitors.records, monitors_);
      put_free_list(node.monitors.free, monitors_.size(), {});
    }
    AddressRange::raise_floors(image_.address_floors);
    Buffers::deal_ids_past(image_.buffers_dealt);
    put_names();
    system_.node.keeper.note_work();
  }

 private:
  void check_ports() const {
    const auto ports = system_.node.mailbox.ports.named();
    for (const auto& [name, cut] : image_.ports) {
      const char* kind = cut.is_inbox != 0 ? "inbox" : "service";
      const auto port = ports.find(name);
      if (port == ports.end()) {
        throw CheckpointError{
            fmt::format("open the {} '{}' before restoring", kind, printable(name))};
      }
      const PortCut now = port->second->cut();
      if (now.is_inbox != cut.is_inbox || now.message_size != cut.message_size) {
        throw CheckpointError{
            fmt::format("'{}' was another kind of receiver: a {} for {}", printable(name), kind,
                        cut.message_size == variable_size
                            ? "packed messages"
                            : fmt::format("messages of {} bytes", cut.message_size))};
      }
      if (now.offset != 0) {
        throw CheckpointError{
            fmt::format("the inbox '{}' has had messages already", printable(name))};
      }
    }
  }

  void put_names() const {
    Mailbox& mailbox = system_.node.mailbox;
    for (const auto& [name, offset] : image_.offsets) mailbox.names.set_offset(name, offset);
    for (const auto& [name, value] : image_.values) mailbox.names.remember(name, value);
    for (const auto& [name, port] : mailbox.ports.named()) {
      const auto cut = image_.ports.find(name);
      if (cut == image_.ports.end()) continue;
      port->resume(cut->second);
      port->mark({image_.number, cut->second.offset});
    }
    if (image_.dead_letter_receiver == 0) return;
    system_.node.memory.set_dead_letter_receiver({image_.dead_letter_receiver});
    mailbox.status.set_dead_letter_receiver({image_.dead_letter_receiver});
  }

  /// `room` is what there is at `to`.
  void put(std::byte* to, std::size_t room, Bytes bytes) const {
    if (bytes.size() > room) throw CheckpointError{"a group in it is larger than it says"};
    backend_.copy({to, bytes.size()}, bytes.data());
  }

  void put_free_list(const FreeList& list, std::size_t used,
                     const std::vector<u64>& returned) const {
    const auto count = static_cast<u32>(returned.size());
    put(reinterpret_cast<std::byte*>(list.cells), list.capacity * sizeof(u64),
        std::as_bytes(std::span{returned}));
    // Tickets from zero on name the cells from the first on.
    const FreeCounters counters{count, 0, count, static_cast<u32>(used)};
    store<FreeCounters>(backend_, list.counters, {&counters, 1});
  }

  void add_actors(const StoredGroup& group) {
    const TypeMatch& match = types_.at(group.type);
    const ActorType& type = match.type();
    const GroupKind kind{group.kind};
    const auto lives = [&](std::size_t i) {
      return kind == GroupKind::spawned ||
             group.lives.at(i).stage == static_cast<u8>(LifeStage::running);
    };
    const Blob initial = match.states(group.initial, [](std::size_t) { return true; });
    const Blob restart_states = match.states(group.restart_states, lives);
    // Whether a group has a state to restart from for each actor follows from how it was spawned.
    const bool differ = kind == GroupKind::spawned && !restart_states.bytes.empty();
    const GroupPlan plan{kind,
                         type,
                         group.capacity,
                         (differ ? restart_states : initial).bytes,
                         type.traits.lifecycle ? live_form(group.supervision) : Supervision{},
                         group.expire_after == never_due || !type.traits.lifecycle
                             ? forever
                             : Duration{group.expire_after}};
    GroupMemory memory = GroupMemory::for_actors(backend_, plan, Header{group.first});
    const GroupDetails& details = memory.details;

    const std::size_t room = group.capacity * type.size;
    put(memory.states, room, match.states(group.states, lives).bytes);
    if (details.restart_states != nullptr && !differ)
      put(details.restart_states, room, restart_states.bytes);
    if (details.lives != nullptr) put_lives(group, details);
    if (kind != GroupKind::spawned) {
      put_free_list(details.free, group.used, group.returned);
      store<u64>(backend_, &memory.node_details->highest_number, {&group.highest_number, 1});
    }
    if (kind == GroupKind::keyed) {
      put(reinterpret_cast<std::byte*>(details.buckets), details.positions * sizeof(Bucket),
          group.buckets.bytes);
      put(details.keys, group.capacity * type.key_size, group.keys.bytes);
    }
    receivers_[memory.addresses.first_id()] = {&match, Header{group.first}, memory.positions};
    system_.groups.add_actors(std::move(memory), plan);
  }

  void put_lives(const StoredGroup& group, const GroupDetails& details) {
    const u64 now = clock_reading();
    std::vector<Life> lives(group.lives.size());
    for (std::size_t i = 0; i < lives.size(); ++i) {
      const StoredLife& stored = group.lives[i];
      Life& life = lives[i];
      life.address = {stored.address};
      life.stage = LifeStage{stored.stage};
      life.next = stored.next;
      life.epoch = stored.epoch;
      life.parent = {stored.parent};
      life.last_message = on_clock(stored.last_message, now);
      life.expiry = {stored.expiry};
      for (auto watcher = stored.watchers.rbegin(); watcher != stored.watchers.rend(); ++watcher) {
        monitors_.push_back({{*watcher}, life.monitors});
        life.monitors = static_cast<Link>(monitors_.size());
      }
    }
    put(reinterpret_cast<std::byte*>(details.lives), group.capacity * sizeof(Life),
        std::as_bytes(std::span{lives}));
  }

  void add_topic(const StoredTopic& topic) const {
    GroupMemory memory =
        GroupMemory::for_topic(backend_, topic.capacity, topic.message_bytes, Header{topic.root});
    const auto table =
        fetch(backend_, reinterpret_cast<const TopicTable*>(memory.states), 1).front();
    std::vector<u32> counts(table.parts);
    std::vector<Header> places(std::size_t{table.parts} * table.part_capacity);
    for (const u64 subscriber : topic.subscribers) {
      const std::size_t part = table.part_for({subscriber});
      places.at(part * table.part_capacity + counts[part]++) = {subscriber};
    }
    store<u32>(backend_, table.counts, counts);
    store<Header>(backend_, table.subscribers, places);
    system_.groups.add_builtin(std::move(memory), topic_type);
  }

  void add_phase(const StoredPhase& phase) const {
    std::vector<GroupId> groups;
    groups.reserve(phase.groups.size());
    for (const u64 first : phase.groups) {
      const TypeMatch* match = match_for({first});
      if (match != nullptr && !match->type().traits.phases) {
        throw CheckpointError{
            fmt::format("{} is in a phase, and no longer has phases in its traits",
                        NamedLayout::of(match->type().state).name)};
      }
      if (groups.size() < max_phase_groups) groups.push_back({{first}, 0});
    }
    system_.groups.add_builtin(GroupMemory::for_phase(backend_, groups, Header{phase.address}),
                               phase_type);
  }

  /// Null unless it is the address of one of the image's actors.
  const TypeMatch* match_for(Header to) const {
    const auto found = receivers_.find((to.pooled() ? address_in_pool(to, 0) : to).group());
    if (found == receivers_.end()) return nullptr;
    const Receivers& group = found->second;
    return to.pooled() || to.index() - group.first.index() < group.positions ? group.match
                                                                             : nullptr;
  }

  void check_tables() const {
    const Options& options = system_.node.mailbox.status.options;
    if (image_.timers.size() > options.max_timers || monitors_.size() > options.max_monitors) {
      throw CheckpointError{fmt::format(
          "it needs Options::max_timers of at least {}, and max_monitors of at least {}",
          image_.timers.size(), monitors_.size())};
    }
    for (const StoredTimer& timer : image_.timers) {
      const TypeMatch* match = timer.owner != 0 ? match_for({timer.owner}) : nullptr;
      if (match == nullptr) continue;
      match->check_pending({timer.owner});
      if (Header{timer.owner}.signal() || match->type().traits.timers) continue;
      throw CheckpointError{
          fmt::format("a {} has a timer or a request, and no longer has timers in its traits",
                      NamedLayout::of(match->type().state).name)};
    }
    if (!image_.timers.empty()) system_.node.memory.provide_timers();
  }

  void draft_messages(QueueDraft& queues) const {
    for (const StoredPhase& phase : image_.phases) {
      if (phase.listener == 0) continue;
      queues.add({signal_to({phase.address}, Signal::await_quiet).bits,
                  0,
                  0,
                  0,
                  {wire_bytes(phase.listener)},
                  {}});
    }
    for_each_message(image_.messages, [&](StoredMessage& message) {
      if (const TypeMatch* match = match_for({message.header})) match->adapt(message);
      queues.add(message);
    });
  }

  void put_timers(const TimerTable& table) const {
    const std::size_t count = image_.timers.size();
    if (count == 0) return;
    // Their time stands still until the last moment.
    const u64 now = clock_reading();
    std::vector<TimerRecord> records(count);
    std::vector<u64> urgencies(count);
    std::vector<u64> leaves((count + timers_per_leaf - 1) / timers_per_leaf);
    std::vector<u64> returned;
    for (u32 number = 0; number < count; ++number) {
      const StoredTimer& timer = image_.timers[number];
      TimerRecord& record = records[number];
      record = {
          timer.owner, timer.serial, 0, {on_clock(timer.due, now), timer.period, timer.epoch, {}}};
      std::copy(timer.payload.begin(), timer.payload.end(), record.plan.payload.parts);
      if (timer.owner == 0) returned.push_back(number + 1);
      if (timer.alarm == StoredTimer::given_up)
        record.given_up = TimerToken::of(number, timer.serial).bits;
      const u64 urgency = timer.alarm == StoredTimer::given_up ? ~u64{0}
                          : timer.alarm == StoredTimer::set    ? ~record.plan.due
                                                               : 0;
      urgencies[number] = timer.alarm == StoredTimer::fired ? TimerTable::fired : urgency;
      leaves[number / timers_per_leaf] = std::max(leaves[number / timers_per_leaf], urgency);
    }
    store<TimerRecord>(backend_, table.records, records);
    store<u64>(backend_, table.urgencies, urgencies);
    store<u64>(backend_, table.leaves, leaves);
    put_free_list(table.free, count, returned);
  }

  struct Receivers {
    const TypeMatch* match;
    Header first;
    u32 positions;
  };

  SystemParts system_;
  NodeBackend& backend_;
  Image& image_;
  std::vector<TypeMatch> types_;
  std::map<u32, Receivers> receivers_;  ///< By their first group id.
  std::vector<Monitor> monitors_;
};

}  // namespace

void restore_image(SystemParts system, Image& image, const KnownTypes& known) {
  Mailbox& mailbox = system.node.mailbox;
  Restorer restorer{system, image, known};
  const Turnstile::Closure closure{mailbox.turnstile, Clock::now()};
  const Keeper::Hold hold{system.node.keeper};
  if (!closure.emptied() || system.node.keeper.has_run() || !system.groups.records().empty() ||
      !system.buffers.entries().empty()) {
    throw CheckpointError{
        "the system must be new: it has had groups, buffers or messages for actors"};
  }
  restorer.restore();
}

}  // namespace ringlet::detail

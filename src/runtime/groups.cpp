#include "runtime/groups.hpp"

#include <fmt/format.h>

#include <random>
#include <ringlet/detail/dispatch/topic_actor.hpp>
#include <ringlet/error.hpp>

#include "runtime/checkpoint/tables.hpp"
#include "runtime/group_states.hpp"
#include "runtime/hosts/flush.hpp"
#include "support/log.hpp"
#include "support/printable.hpp"
#include "support/type_name.hpp"

namespace ringlet::detail {

namespace {

constexpr auto no_nodes_yet = Leases::Hold::Nodes::none_yet;

ReceiverName name_for(const GroupPlan& plan) {
  const std::string type = demangle(plan.type.identity.name());
  ReceiverName name{.whole = plan.kind == GroupKind::pool    ? "a pool of " + type
                             : plan.kind == GroupKind::keyed ? "a keyed group of " + type
                                                             : "a group of " + type,
                    .type = type,
                    .capacity = plan.grows ? 0 : plan.count,
                    .key = plan.type.traits.key};
  for (const MessageType& each : plan.type.messages)
    name.messages.push_back(demangle(each.message.identity->name()));
  return name;
}

/// Returns how many levels of parts a topic may have below its root.
u32 levels_of_topic(const GroupMemory& topic) { return topic.positions() > 1 ? topic_levels : 0; }

}  // namespace

Groups::Groups(NodeParts node)
    : node_(node), host_(node.hosts.own()), membership_(node.node_set.size()) {}

Groups::~Groups() {
  for (const auto& [id, record] : records_) {
    for (const GroupPart& part : record.memory.parts) {
      if (part.containers) part.containers->abandon();
      if (part.events) part.events->abandon();
    }
  }
  try {
    for (const auto& [id, record] : records_) record.memory.record_used_addresses(node_.node_set);
  } catch (const Error&) {
    // The device has failed, and the pools count as having used all their addresses.
  }
}

void Groups::check_open() const {
  if (node_.status.gate.any(Gate::closed)) node_.status.throw_closed();
}

GroupId Groups::make(const GroupPlan& wanted, const PlacementRule& rule) {
  const CheckpointBarrier::SharedLock uncut{node_.status.checkpoint_barrier};
  const std::shared_lock unmoved{changes_};
  check_open();
  GroupPlan plan = GroupMemory::bounded(wanted);
  plan.ordinal = made_++;
  if (plan.kind == GroupKind::keyed) {
    // A simulation must run the same way each time.
    const bool is_simulated = node_.status.event_count.simulator() != nullptr;
    plan.seed = std::max(is_simulated ? plan.ordinal : std::random_device{}(), 1U);
  }
  const ActorType& type = plan.type;
  const bool starts = plan.kind == GroupKind::spawned && type.dispatch_flags.has_start_hook() &&
                      !type.traits.timeline;
  // Anything that would refuse the start signal must do so before the group exists.
  if (starts) {
    host_.lanes().of_this_thread();
    node_.status.check_sender();
  }
  const auto nodes =
      static_cast<u32>(rule.kind == PlacementRule::Kind::one ? 1 : membership_.nodes().open.size());
  const u32 positions = GroupMemory::positions_for(plan, nodes);
  Distribution distribution = membership_.place_new({plan.kind, plan.grows}, rule, positions);
  GroupMemory memory = GroupMemory::for_actors(node_.node_set, plan, std::move(distribution),
                                               GroupMemory::addresses_for(plan.kind, positions));
  const GroupId id{memory.first(), positions, plan.seed};
  {
    const Leases::Hold hold{node_.leases, no_nodes_yet};
    check_supervisor(plan.supervision.supervisor);
    add_actors(std::move(memory), plan);
  }
  if (starts) signal_all(id, Signal::start);
  return id;
}

void Groups::add_actors(GroupMemory memory, const GroupPlan& plan) {
  const ActorType& type = plan.type;
  const u32 dedicated = type.needs.dedicated_blocks ? free_dedicated_blocks(memory.positions()) : 0;
  Record record = record_for(std::move(memory), type, dedicated);
  interfaces_.admit(type);
  if (type.needs.bodies) node_.provide_bodies();
  node_.hosts.each<&Host::add_receiver>(record.memory.first(), name_for(plan), 0U);
  add(std::move(record));
}

Groups::Record Groups::record_for(GroupMemory memory, const ActorType& type,
                                  u32 first_dedicated_block) {
  std::vector<GroupEntry> entries = entries_for(memory, type.size);
  node_.leases.for_each_node([&](u32 node) {
    NodeMemory& own = node_.node_set[node];
    NodeBackend& backend = own.backend();
    GroupEntry& entry = entries[node];
    entry.type = backend.type_number(type);
    entry.has_lives = type.traits.lifecycle ? 1 : 0;
    own.provide_meters(entry.type, type);
    if (type.traits.timers) own.provide_timers();
    if (type.needs.lifecycle) own.provide_monitors();
    if (type.traits.phases) own.note_stamps();
    if (const u32 shards = backend.shape().shards;
        type.needs.dedicated_blocks && backend.shape().dedicated_blocks != 0) {
      entry.spread = {
          ~0U, static_cast<u16>((first_dedicated_block + shards - entry.first % shards) % shards),
          0, static_cast<u8>(first_dedicated_block + memory.positions())};
    }
  });
  return {std::move(memory), std::move(entries), &type, first_dedicated_block};
}

std::vector<GroupEntry> Groups::entries_for(const GroupMemory& memory, std::size_t state_size) {
  std::vector<GroupEntry> entries;
  for (u32 node = 0; node < node_.node_set.size(); ++node) {
    const Spread spread = node_.node_set[node].next_spread(memory.first(), memory.position_mask,
                                                           memory.distribution->slots(node),
                                                           memory.positions(), state_size);
    entries.push_back({memory.parts[node].states, spread, memory.first().index(),
                       memory.positions(), 0,
                       static_cast<u32>(state_size) & (2 * max_state_bytes - 1)});
  }
  return entries;
}

Header Groups::make_topic(std::size_t subscribers, u32 message_size, const TypeLayout& message) {
  const std::shared_lock unmoved{changes_};
  check_open();
  GroupMemory memory = GroupMemory::for_topic(node_.node_set, membership_.next_for_builtin(),
                                              subscribers, message_size);
  const Leases::Hold hold{node_.leases, no_nodes_yet};
  return add_topic(std::move(memory), TypeDescription::of(message));
}

Header Groups::make_phase(std::span<const GroupId> groups) {
  const std::shared_lock unmoved{changes_};
  check_open();
  GroupMemory memory =
      GroupMemory::for_phase(node_.node_set, membership_.next_for_builtin(), groups);
  const Leases::Hold hold{node_.leases, no_nodes_yet};
  for (const GroupId group : groups) whole_record_of(group);
  if (phases_ == max_phases) {
    throw InvalidArgument{fmt::format("a system holds at most {} phases at once", max_phases)};
  }
  return add_phase(std::move(memory));
}

void Groups::check_supervisor(AnyRef supervisor) const {
  const Record* record = find(Access::id(supervisor));
  if (!supervisor ||
      (record != nullptr && record->type != nullptr && record->type->needs.lifecycle))
    return;
  throw InvalidArgument{
      "Supervision::supervisor must be an actor of this system whose type has a lifecycle"};
}

u32 Groups::free_dedicated_blocks(u32 count) const {
  if (count == 0) return 0;
  // Prefer blocks whose lanes are free. The DirectSender of an earlier actor may still hold one.
  for (const bool with_lane : {true, false}) {
    const auto first =
        std::search_n(dedicated_blocks_.begin(), dedicated_blocks_.end(), count, with_lane,
                      [](const DedicatedBlockUse& dedicated, bool needs_lane) {
                        return !dedicated.taken && (!needs_lane || dedicated.lane.expired());
                      });
    if (first != dedicated_blocks_.end())
      return static_cast<u32>(first - dedicated_blocks_.begin());
  }
  throw InvalidArgument{fmt::format(
      "there is no room for {} more dedicated actors in a row: a system holds at most {}", count,
      max_dedicated_blocks)};
}

// A dedicated block is opened on every node, since a broadcast may reach it on a node where its
// actor does not live.
void Groups::set_dedicated_actors(const Record& record, u32 node, bool taken) {
  NodeMemory& own = node_.node_set[node];
  if (!record.is_dedicated() || own.backend().shape().dedicated_blocks == 0) return;
  const GroupMemory& memory = record.memory;
  const auto size = static_cast<u32>(record.type->size);
  for (u32 i = 0; i < memory.positions(); ++i) {
    const Home home = memory.homes().of(memory.first().index() + i);
    DedicatedActor dedicated{};
    if (taken && home.node == node) {
      dedicated = {memory.parts[node].states + std::size_t{home.slot} * size, size,
                   record.entries[node].type};
    }
    own.set_dedicated_actor(record.first_dedicated_block + i, dedicated);
  }
}

void Groups::mark_dedicated_blocks(const Record& record, bool taken) {
  for (u32 i = 0; record.is_dedicated() && i < record.memory.positions(); ++i)
    dedicated_blocks_[record.first_dedicated_block + i].taken = taken;
}

void Groups::enter_on(const Record& record, u32 node) {
  const AddressRange& range = *record.memory.addresses;
  const GroupPart& part = record.memory.parts[node];
  NodeMemory& own = node_.node_set[node];
  own.set_group(range.first_id(), range.ids(), record.entries[node], part.node_details);
  own.set_homes(range.first_id(), range.ids(), part.homes);
  own.set_expiring(range.first_id(),
                   part.details.expiring != nullptr ? part.node_details : nullptr);
  set_dedicated_actors(record, node, true);
}

void Groups::set_routes(const Record& record) {
  const GroupMemory& memory = record.memory;
  const GroupPart& first = memory.parts.front();
  const u32 ids = memory.addresses->ids();
  host_.set_route(memory.addresses->first_id(), ids,
                  std::make_shared<GroupRoute>(GroupRoute{memory.homes(), first.homes,
                                                          first.home_table, memory.distribution}));
  host_.routing().set_spread(memory.first().group(), record.entries.front().spread);
  if (node_.hosts.size() == 1) return;
  RouteList list{memory.first(),
                 ids,
                 memory.positions(),
                 memory.position_mask,
                 memory.distribution->list(),
                 {}};
  std::vector<std::function<void()>> calls;
  for (u32 node = 1; node < node_.node_set.size(); ++node) {
    if (node_.node_set.place_of(node) != 0) continue;
    list.spread = record.entries[node].spread;
    calls.push_back(node_.host_of(node).start<&Host::set_listed_route>(list));
  }
  await_all(calls);
}

Header Groups::add(Record record) {
  const u32 first_id = record.memory.addresses->first_id();
  const Record& added = records_.emplace(first_id, std::move(record)).first->second;
  const GroupMemory& memory = added.memory;
  u32 entered = 0;
  try {
    node_.leases.for_each_node([&](u32 node) {
      enter_on(added, node);
      ++entered;
    });
  } catch (const Timeout&) {
    // If this times out too, the memory is kept, since some node may still use it.
    abandoned_.push_back(records_.extract(first_id));
    const auto leave = [&](u32 node) {
      withdraw_from(added, node);
      node_.node_set[node].set_homes(first_id, memory.addresses->ids(), {});
    };
    node_.leases.for_each_node(leave, entered);
    abandoned_.pop_back();
    throw;
  }
  set_routes(added);
  mark_dedicated_blocks(added, true);
  return memory.first();
}

Groups::Record Groups::replace(Record record) {
  Record before = std::move(records_.extract(record.memory.addresses->first_id()).mapped());
  add(std::move(record));
  return before;
}

Groups::Record Groups::builtin_record(GroupMemory memory, BuiltinType type) {
  std::vector<GroupEntry> entries = entries_for(memory, sizeof(PhaseState));
  for (GroupEntry& entry : entries) entry.type = type;
  return {std::move(memory), std::move(entries), nullptr};
}

Header Groups::add_topic(GroupMemory memory, TypeDescription message) {
  const ReceiverName name{.whole = "a topic of " + printable(message.name),
                          .capacity = memory.grows ? 0 : memory.capacity};
  node_.hosts.each<&Host::add_receiver>(memory.first(), name, levels_of_topic(memory) + 1);
  Record record = builtin_record(std::move(memory), topic_type);
  record.topic_message = std::move(message);
  return add(std::move(record));
}

Header Groups::add_phase(GroupMemory memory) {
  node_.hosts.each<&Host::add_receiver>(memory.first(), ReceiverName{"a phase"}, 0U);
  const Header first = add(builtin_record(std::move(memory), phase_type));
  ++phases_;
  return first;
}

void Groups::add_timeline(GroupMemory memory) {
  node_.hosts.each<&Host::add_receiver>(memory.first(), ReceiverName{"a timeline"}, 0U);
  add(builtin_record(std::move(memory), timeline_type));
}

const Groups::Record* Groups::find(Header address) const {
  const auto found = records_.find(first_id_of(address));
  return found != records_.end() ? &found->second : nullptr;
}

Homes Groups::homes_of(Header address) const {
  const Record* record = find(address);
  return record != nullptr ? record->memory.homes() : Homes{};
}

const Groups::Record& Groups::record_of(GroupId range) const {
  const Record* record = find(range.first);
  const Header first = record != nullptr ? record->memory.first() : Header{};
  if (record == nullptr || range.first.group() != first.group() ||
      range.first.index() < first.index() ||
      range.first.index() - first.index() + u64{range.count} > record->memory.positions()) {
    throw InvalidArgument{"the group is null, was stopped, or belongs to another system"};
  }
  return *record;
}

void Groups::release_addresses() {
  const auto unchanging = exclude_changes();
  for (const auto& [first_id, record] : records_) record.memory.addresses->release();
}

const Groups::Record& Groups::whole_record_of(GroupId group) const {
  const Record& record = record_of(group);
  if (record.type == nullptr || group.count == record.memory.positions()) return record;
  throw InvalidArgument{"this call takes a whole group, and was given a slice of one"};
}

u32 Groups::node_of(Header actor) {
  const Leases::Hold hold{node_.leases, no_nodes_yet};
  const Record* record = find(actor);
  const bool known = record != nullptr && actor.pooled() &&
                     number_in_pool(actor) >= number_in_pool(record->memory.first());
  return (known ? *record : record_of({actor, 1})).memory.homes().of(actor.index()).node;
}

void Groups::signal_all(GroupId group, Signal signal) {
  const Backpressure::Exemption exemption;
  broadcast(host_.lanes().of_this_thread(),
            {signal_to(group.first, signal, Form::continuation), group.count}, {});
}

void Groups::stop_actors(GroupId group, Header timeline) {
  bool has_lives = false;
  u32 levels = 0;
  {
    const Leases::Hold hold{node_.leases, no_nodes_yet};
    const Record& record = whole_record_of(group);
    if (record.timeline != timeline)
      throw InvalidArgument{"the group is on a timeline: stop that, which stops its groups too"};
    has_lives = record.type != nullptr && record.type->traits.lifecycle;
    const auto close = [&](u32 node) {
      store_one(node_.node_set[node].backend(), &record.memory.parts[node].node_details->closed,
                1U);
    };
    if (has_lives) node_.leases.for_each_node(close);
    if (record.entries.front().type == topic_type) levels = levels_of_topic(record.memory);
  }
  // Each flush takes the publications in flight one level further down the topic's tree.
  for (u32 level = 0; level < levels; ++level) flush(host_);
  if (!has_lives) return;
  signal_all(group, Signal::stop);
  flush(host_);
}

void Groups::end_phase(const Record& record) {
  --phases_;
  const auto state = record.memory.read_builtin<PhaseState>(node_.node_set);
  if (state.waves == 0) return;
  host_.mailbox().replies.settle(state.asker, status_of(DeadLetterReason::no_receiver), {});
}

void Groups::withdraw_from(const Record& record, u32 node) {
  const AddressRange& range = *record.memory.addresses;
  NodeMemory& own = node_.node_set[node];
  // The entry keeps its spread, since a broadcast in flight was split by it.
  GroupEntry gone = record.entries[node];
  gone.count = 0;
  own.set_group(range.first_id(), range.ids(), gone, nullptr);
  own.set_expiring(range.first_id(), nullptr);
  set_dedicated_actors(record, node, false);
  if (const Header receiver = own.node().dead_letter_receiver;
      is_actor(receiver) && first_id_of(receiver) == range.first_id())
    own.set_dead_letter_receiver({});
}

void Groups::withdraw(const Record& record) {
  const GroupMemory& memory = record.memory;
  const u32 first_id = memory.addresses->first_id();
  // A phase's wave adds up the stamps of all nodes, and must see its groups on all or on none.
  if (phases_ != 0) node_.leases.hold_all_nodes();
  // After a Timeout the group must still have its route, so that it can be stopped again.
  forget_oldest_homes();
  node_.leases.for_each_node([&](u32 node) { withdraw_from(record, node); });
  memory.record_used_addresses(node_.node_set);
  node_.hosts.each<&Host::remove_route>(first_id, memory.addresses->ids());
  if (const Header receiver = host_.dead_letters().receiver();
      is_actor(receiver) && first_id_of(receiver) == first_id)
    node_.hosts.each<&Host::set_dead_letter_receiver>(Header{});
  retire_homes(memory);
  mark_dedicated_blocks(record, false);
  if (record.entries.front().type == phase_type) end_phase(record);
}

// Messages in flight are still routed by a stopped group's homes. So those tables are kept for a
// few more stops, each of which flushes the queues.
void Groups::retire_homes(const GroupMemory& memory) {
  const u32 first_id = memory.addresses->first_id();
  std::erase_if(retired_, [&](const Retired& earlier) { return earlier.first_id == first_id; });
  if (memory.distribution->only()) return;
  Retired& retired = retired_.emplace_back(Retired{first_id, memory.addresses->ids(), {}});
  for (const GroupPart& part : memory.parts) retired.tables.push_back(part.home_table);
}

void Groups::forget_oldest_homes() {
  constexpr std::size_t most_retired = 8;
  if (retired_.size() < most_retired) return;
  if (const Retired& oldest = retired_.front(); !records_.contains(oldest.first_id)) {
    node_.leases.for_each_node(
        [&](u32 node) { node_.node_set[node].set_homes(oldest.first_id, oldest.ids, {}); });
  }
  retired_.pop_front();
}

void Groups::free_timers_of(GroupId stopped) {
  AllTimers timers = TimerCopy{node_.node_set}.read();
  const bool any =
      timers.close_if([&](Header owner) { return owner.group() == stopped.first.group(); });
  if (!any) return;
  std::move(timers).upload(node_.node_set,
                           [&](Header owner) { return homes_of(owner).of(owner.index()).node; });
}

void Groups::forget_all() {
  for (auto& [id, record] : records_) withdraw(record);
  records_.clear();
  for (const auto& record : abandoned_)
    node_.leases.for_each_node([&](u32 node) { withdraw_from(record.mapped(), node); });
  abandoned_.clear();
}

void Groups::stop(GroupId group, Header timeline) {
  const CheckpointBarrier::SharedLock uncut{node_.status.checkpoint_barrier};
  const std::shared_lock unmoved{changes_};
  const Status& status = node_.status;
  if (status.gate.any(Gate::paused)) {
    throw InvalidArgument{
        "a group must handle its messages before it stops, and the system is paused"};
  }
  if (!status.gate.any(Gate::closed)) {
    flush(host_);
    stop_actors(group, timeline);
  }

  const std::vector<Header> topics = remove(group);
  if (!topics.empty() && !status.gate.any(Gate::closed | Gate::paused)) sweep(topics);
}

void Groups::sweep(std::span<const Header> topics) try {
  const Backpressure::Exemption exemption;
  // The last subscriptions from other nodes must arrive first.
  flush(host_);
  for (const Header topic : topics)
    tell(host_.lanes().of_this_thread(), signal_to(topic, Signal::unsubscribe),
         wire_bytes(Header{}));
  for (u32 level = 0; level <= topic_levels; ++level) flush(host_);
} catch (const Error& error) {
  // The group has gone, so its stop cannot be tried again. A publication drops its actors too.
  log().debug("topics may still count the actors of a stopped group: {}", error.what());
}

std::vector<Header> Groups::remove(GroupId group) {
  decltype(records_)::node_type freed_after_the_hold;
  const Leases::Hold hold{node_.leases, no_nodes_yet};
  const Record& record = whole_record_of(group);
  // Actors with a lifecycle have already freed their own timers.
  const bool has_timers =
      record.type != nullptr && record.type->traits.timers && !record.type->traits.lifecycle;
  if (has_timers) node_.leases.hold_all_nodes();
  withdraw(record);
  if (has_timers) free_timers_of(group);
  // Actors with a lifecycle unsubscribe as they end.
  const bool leaves_subscribers = record.type == nullptr || !record.type->traits.lifecycle;
  freed_after_the_hold = records_.extract(first_id_of(group.first));
  std::vector<Header> topics;
  for (const auto& [id, other] : records_) {
    if (leaves_subscribers && other.entries.front().type == topic_type && !other.memory.grows &&
        levels_of_topic(other.memory) != 0)
      topics.push_back(other.memory.first());
  }
  return topics;
}

void Groups::report_dead_letters(Header receiver) {
  const Leases::Hold hold{node_.leases, no_nodes_yet};
  if (const Record* record = find(receiver);
      record != nullptr && record->entries.front().type == topic_type) {
    throw InvalidArgument{
        "dead letters cannot go to a topic, whose own would be reported without end"};
  }
  node_.leases.for_each_node(
      [&](u32 node) { node_.node_set[node].set_dead_letter_receiver(receiver); });
  node_.hosts.each<&Host::set_dead_letter_receiver>(receiver);
}

void Groups::hold_nodes_of(const Record& record) {
  node_.leases.hold_nodes([&](u32 node) {
    return node_.node_set.size() == 1 || record.memory.distribution->slots(node) != 0;
  });
}

void Groups::read(GroupId group, std::span<std::byte> states) {
  const Leases::Hold hold{node_.leases, no_nodes_yet};
  const Record& record = record_of(group);
  hold_nodes_of(record);
  read_states(node_.node_set, record.memory, group.first.index() - record.memory.first().index(),
              states);
}

FlatStatesRead Groups::read_flat(GroupId group) {
  const Leases::Hold hold{node_.leases, no_nodes_yet};
  const Record& record = group.first.pooled() ? whole_record_of(group) : record_of(group);
  hold_nodes_of(record);
  if (group.first.pooled()) return read_living_states(node_.node_set, record.memory);
  return read_flat_states(node_.node_set, record.memory,
                          group.first.index() - record.memory.first().index(), group.count);
}

void Groups::set_constants(GroupId group, Bytes constants) {
  const CheckpointBarrier::SharedLock uncut{node_.status.checkpoint_barrier};
  const std::shared_lock unmoved{changes_};
  check_open();
  // All nodes are held at once, so that no message goes from new constants to old ones.
  const Leases::Hold hold{node_.leases};
  const Record& record = whole_record_of(group);
  for (u32 node = 0; node < node_.node_set.size(); ++node)
    record.memory.set_constants(node_.node_set, node, constants);
}

std::shared_ptr<LaneFront> Groups::dedicated_lane(Header actor) {
  const Leases::Hold hold{node_.leases, no_nodes_yet};
  const Record& record = record_of({not_null(actor), 1});
  const u32 dedicated =
      record.first_dedicated_block + actor.index() - record.memory.first().index();
  if (!dedicated_blocks_[dedicated].lane.expired()) {
    throw InvalidArgument{
        "a dedicated actor's lane serves one DirectSender at a time, and one still exists"};
  }
  // `expired` is a relaxed load, so this acquires what the lane's last sender wrote.
  std::atomic_thread_fence(std::memory_order_acquire);
  const bool direct = node_.node_set.size() == 1 && node_.backend().shape().dedicated_blocks != 0;
  auto lane = direct ? host_.lanes().borrow_dedicated(dedicated) : host_.lanes().borrow();
  dedicated_blocks_[dedicated].lane = lane;
  return lane;
}

}  // namespace ringlet::detail

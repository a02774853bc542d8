#include "runtime/groups.hpp"

#include <fmt/core.h>

#include <bit>
#include <ringlet/error.hpp>
#include <ringlet/future.hpp>

#include "support/type_name.hpp"

namespace ringlet::detail {

Groups::~Groups() {
  try {
    for (auto& [id, record] : records_) record.memory.settle_addresses(node_.backend);
  } catch (const Error&) {
    // The device has failed, and the pools count as having used all their addresses.
  }
}

void Groups::check_open() const {
  if (node_.mailbox.status.gate.any(Gate::closed)) node_.mailbox.status.throw_closed();
}

GroupId Groups::make(const GroupPlan& plan) {
  const Turnstile::Passage uncut{node_.mailbox.turnstile};
  check_open();
  const ActorType& type = plan.type;
  const bool starts = plan.kind == GroupKind::spawned && type.conduct.has_start_hook();
  // Whatever would refuse the signal does so before there is a group.
  if (starts) {
    node_.mailbox.lane_of_this_thread();
    node_.mailbox.status.admits_sender();
  }
  GroupMemory memory = GroupMemory::for_actors(node_.backend, plan);
  const GroupId id{memory.addresses.first(), memory.positions};
  {
    const Keeper::Hold hold{node_.keeper};
    check_supervisor(plan.supervision.supervisor);
    add_actors(std::move(memory), plan);
  }
  if (starts) signal_all(id, Signal::start);
  return id;
}

void Groups::add_actors(GroupMemory memory, const GroupPlan& plan) {
  const ActorType& type = plan.type;
  const Header first = memory.addresses.first();
  GroupEntry entry{
      memory.states, {}, first.index(), memory.positions, node_.backend.type_number(type)};
  interfaces_.admit(type);
  const u32 seat = type.needs.seats ? free_seats(memory.positions) : 0;
  provide_for(plan);
  entry.spread = spread_for(memory, type.size);
  if (const u32 shards = node_.backend.shape().shards;
      type.needs.seats && node_.backend.shape().seats != 0) {
    entry.spread = {~0U, static_cast<u16>((seat + shards - entry.first % shards) % shards), 0, 1};
  }
  node_.mailbox.journal.name_group(first, demangle(type.identity.name()));
  add({std::move(memory), entry, &type, seat});
}

Header Groups::make_topic(std::size_t subscribers, u32 message_size) {
  check_open();
  GroupMemory memory = GroupMemory::for_topic(node_.backend, subscribers, message_size);
  const Keeper::Hold hold{node_.keeper};
  return add_builtin(std::move(memory), topic_type);
}

Header Groups::make_phase(std::span<const GroupId> groups) {
  check_open();
  GroupMemory memory = GroupMemory::for_phase(node_.backend, groups);
  const Keeper::Hold hold{node_.keeper};
  for (const GroupId group : groups) whole_record_of(group);
  if (phases_ == max_phases) {
    throw InvalidArgument{fmt::format("a system holds at most {} phases at once", max_phases)};
  }
  return add_builtin(std::move(memory), phase_type);
}

void Groups::provide_for(const GroupPlan& plan) {
  const ActorType& type = plan.type;
  if (type.traits.timers || whole_nanoseconds(plan.expire_after) != never_due) {
    node_.memory.provide_timers();
  }
  if (type.needs.lifecycle) node_.memory.provide_monitors();
  if (type.needs.bodies) node_.memory.provide_bodies(node_.mailbox.bodies);
}

void Groups::check_supervisor(AnyRef supervisor) {
  if (!supervisor) return;
  const Header address = Access::id(supervisor);
  const auto holds = [&](const auto& each) {
    const AddressRange& range = each.second.memory.addresses;
    return address.group() - range.first_id() < range.ids() && each.second.type != nullptr &&
           each.second.type->needs.lifecycle;
  };
  if (std::any_of(records_.begin(), records_.end(), holds)) return;
  throw InvalidArgument{
      "Supervision::supervisor must be an actor of this system whose type has a lifecycle"};
}

Spread Groups::spread_for(const GroupMemory& memory, std::size_t state_size) {
  const NodeShape shape = node_.backend.shape();
  const std::size_t count = memory.positions;
  // Runs shrink until each shard gets many, so that a small group is still spread evenly. A pool
  // may hold few actors for its size, all near its start.
  const std::size_t longest =
      memory.addresses.first().pooled() ? 1 : count / (std::size_t{shape.shards} * 32);
  const std::size_t run =
      std::bit_floor(std::max<std::size_t>(1, std::min(shape.run_bytes / state_size, longest)));
  const std::size_t first_run = (memory.addresses.first().index() & memory.position_mask) / run;
  const Spread spread{
      memory.position_mask,
      static_cast<u16>((next_shard_ + shape.shards - first_run % shape.shards) % shape.shards),
      static_cast<u8>(std::countr_zero(run)), 0};
  next_shard_ = static_cast<u32>((next_shard_ + (count + run - 1) / run) % shape.shards);
  return spread;
}

u32 Groups::free_seats(u32 count) const {
  if (count == 0) return 0;
  // A seat whose last actor's DirectSender still exists is the second choice.
  for (const bool with_lane : {true, false}) {
    const auto first = std::search_n(seats_.begin(), seats_.end(), count, with_lane,
                                     [](const SeatUse& seat, bool needs_lane) {
                                       return !seat.taken && (!needs_lane || seat.lane.expired());
                                     });
    if (first != seats_.end()) return static_cast<u32>(first - seats_.begin());
  }
  throw InvalidArgument{fmt::format(
      "there is no room for {} more dedicated actors in a row: a system holds at most {}", count,
      max_seats)};
}

void Groups::set_seats(const Record& record, bool taken) {
  if (!record.is_seated()) return;
  const auto size = static_cast<u32>(record.type->size);
  for (u32 i = 0; i < record.entry.count; ++i) {
    seats_[record.first_seat + i].taken = taken;
    if (node_.backend.shape().seats == 0) continue;
    node_.memory.set_seat(
        record.first_seat + i,
        taken ? Seat{record.memory.states + std::size_t{i} * size, size} : Seat{});
  }
}

Header Groups::add(Record record) {
  const Header first = record.memory.addresses.first();
  const Record& added = records_.emplace(first.group(), std::move(record)).first->second;
  node_.memory.set_group(added.memory.addresses.first_id(), added.memory.addresses.ids(),
                         added.entry, added.memory.node_details);
  node_.mailbox.spreads[first.group()] = added.entry.spread;
  set_seats(added, true);
  return first;
}

Header Groups::add_builtin(GroupMemory memory, BuiltinType type) {
  const GroupEntry entry{memory.states, spread_for(memory, sizeof(PhaseState)),
                         memory.addresses.first().index(), memory.positions, type};
  const Header first = add({std::move(memory), entry, nullptr});
  if (type == phase_type) ++phases_;
  return first;
}

Groups::Record& Groups::record_of(GroupId range) {
  const auto found = records_.find(range.first.group());
  if (found == records_.end() || range.first.index() < found->second.entry.first ||
      range.first.index() - found->second.entry.first + range.count > found->second.entry.count) {
    throw InvalidArgument{"the group is null, was stopped, or belongs to another system"};
  }
  return found->second;
}

Groups::Record& Groups::whole_record_of(GroupId group) {
  Record& record = record_of(group);
  if (record.type == nullptr || group.count == record.entry.count) return record;
  throw InvalidArgument{"this call takes a whole group, and was given a slice of one"};
}

void Groups::signal_all(GroupId group, Signal signal) {
  broadcast(*node_.mailbox.lane_of_this_thread().lane,
            {signal_to(group.first, signal, Form::continuation), group.count}, {});
}

void Groups::flush() {
  const Header to{signal_to(Header::address(flush_group, 0), Signal::await_quiet).bits |
                  deferred_bit};
  const Duration timeout = node_.mailbox.status.options.pause_timeout;
  try {
    Access::make<Future<void>>(ask(*node_.mailbox.lane_of_this_thread().lane,
                                   single(to, wire_bytes(Header{})), 0, timeout))
        .get();
  } catch (const Timeout&) {
    throw Timeout{fmt::format(
        "the messages ahead of the stop were not handled within Options::pause_timeout, {} s",
        seconds(timeout))};
  }
}

void Groups::wind_down(GroupId group) {
  bool has_lives = false;
  u32 levels = 0;
  {
    const Keeper::Hold hold{node_.keeper};
    const Record& record = whole_record_of(group);
    has_lives = record.memory.details.lives != nullptr;
    const u32 closed = 1;
    if (has_lives) store<u32>(node_.backend, &record.memory.node_details->closed, {&closed, 1});
    for (u32 part = record.entry.count - 1; record.entry.type == topic_type && part != 0;
         ++levels) {
      part = (part - 1) / topic_branches;
    }
  }
  // What was published goes on down the topic's tree.
  for (u32 level = 0; level < levels; ++level) flush();
  if (!has_lives) return;
  signal_all(group, Signal::stop);
  flush();
}

void Groups::end_phase(const Record& record) {
  --phases_;
  const auto* in_node = reinterpret_cast<const PhaseState*>(record.memory.states);
  const PhaseState state = fetch(node_.backend, in_node, 1).front();
  if (state.waves == 0) return;
  node_.mailbox.replies.settle(state.asker, status_of(DeadLetterReason::no_receiver), {});
}

void Groups::withdraw(Record& record) {
  record.memory.settle_addresses(node_.backend);
  // The spread stays, since a broadcast on its way was split by it.
  GroupEntry gone = record.entry;
  gone.count = 0;
  node_.memory.set_group(record.memory.addresses.first_id(), record.memory.addresses.ids(), gone,
                         nullptr);
  set_seats(record, false);
  if (record.entry.type == phase_type) end_phase(record);
}

void Groups::forget_all() {
  for (auto& [id, record] : records_) withdraw(record);
  records_.clear();
}

void Groups::stop(GroupId group) {
  const Turnstile::Passage uncut{node_.mailbox.turnstile};
  const Status& status = node_.mailbox.status;
  if (status.gate.any(Gate::paused)) {
    throw InvalidArgument{
        "a group must handle its messages before it stops, and the system is paused"};
  }
  if (!status.gate.any(Gate::closed)) {
    flush();
    wind_down(group);
  }

  decltype(records_)::node_type freed_after_the_hold;
  const Keeper::Hold hold{node_.keeper};
  Record& record = whole_record_of(group);
  withdraw(record);
  freed_after_the_hold = records_.extract(group.first.group());
}

void Groups::report_dead_letters(Header receiver) {
  const Keeper::Hold hold{node_.keeper};
  const auto found = records_.find(receiver.group());
  if (found != records_.end() && found->second.entry.type == topic_type) {
    throw InvalidArgument{
        "dead letters cannot go to a topic, whose own would be reported without end"};
  }
  node_.memory.set_dead_letter_receiver(receiver);
  node_.mailbox.status.set_dead_letter_receiver(receiver);
}

void Groups::read(GroupId group, std::span<std::byte> states) {
  const Keeper::Hold hold{node_.keeper};
  const Record& record = record_of(group);
  const std::size_t position = group.first.index() - record.entry.first;
  node_.backend.copy(states, record.memory.states + position * record.type->size);
}

std::vector<std::byte> Groups::read_living(GroupId group) {
  const Keeper::Hold hold{node_.keeper};
  const Record& record = whole_record_of(group);
  const GroupDetails& details = record.memory.details;
  const std::size_t size = record.type->size;
  const u32 used =
      std::min(fetch(node_.backend, details.free.counters, 1).front().fresh, details.free.capacity);
  const std::vector<Life> lives = fetch(node_.backend, details.lives, used);
  std::vector<std::byte> states = fetch(node_.backend, record.memory.states, used * size);
  std::size_t kept = 0;
  for (std::size_t i = 0; i < used; ++i) {
    if (lives[i].stage != LifeStage::running) continue;
    std::memmove(&states[kept++ * size], &states[i * size], size);
  }
  states.resize(kept * size);
  return states;
}

std::shared_ptr<LaneFront> Groups::seat_lane(Header actor) {
  const Keeper::Hold hold{node_.keeper};
  const Record& record = record_of({not_null(actor), 1});
  const u32 seat = record.first_seat + actor.index() - record.entry.first;
  if (!seats_[seat].lane.expired()) {
    throw InvalidArgument{
        "a dedicated actor's lane serves one DirectSender at a time, and one still exists"};
  }
  auto lane = node_.backend.shape().seats != 0 ? node_.mailbox.borrow_seat_lane(seat)
                                               : node_.mailbox.borrow_lane();
  seats_[seat].lane = lane;
  return lane;
}

}  // namespace ringlet::detail

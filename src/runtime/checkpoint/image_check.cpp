#include "runtime/checkpoint/image_check.hpp"

#include <fmt/format.h>

#include <ringlet/detail/dispatch/system_actors.hpp>
#include <set>
#include <unordered_set>

#include "runtime/checkpoint/stored_messages.hpp"

namespace ringlet::detail {

void expect_valid(bool holds, std::string_view what) {
  if (!holds) throw CheckpointError{fmt::format("its checksum holds, but {} is wrong", what)};
}

namespace {

/// Whether `count` addresses from `first` on are a valid range for a group.
bool is_range(Header first, u64 count, bool pooled) {
  const u32 id = first.group();
  if (first != first.receiver() || first.index() + count > max_group_size) return false;
  return pooled ? id >= first_pooled_group && id / ids_per_pool != host_group / ids_per_pool
                : id >= first_spawned_group && id < first_pooled_group;
}

void check_type(const StoredActorType& type) {
  const TypeDescription& state = type.state;
  expect_valid(state.size != 0 && state.size <= max_state_bytes &&
                   std::has_single_bit(state.alignment) && state.size % state.alignment == 0,
               "the layout of a state");
  expect_valid(type.key <= KeyKind::text, "a kind of key");
  expect_valid(type.event_bytes == 0 || (type.event_bytes % alignof(Word) == 0 &&
                                         type.event_bytes >= sizeof(EventStamp) &&
                                         type.event_bytes <= queued_event_bytes(max_event_bytes)),
               "the size of an event");
}

/// Whether `bits` is the address of a single actor of that pool or keyed group.
bool is_address_in(const StoredGroup& group, u64 bits) {
  const Header address{bits};
  return address == address.receiver() && first_id_of(address) == first_id_of({group.first}) &&
         number_in_pool(address) >= number_in_pool({group.first}) + group.generation_step() &&
         group.position_of(bits) < group.positions;
}

void check_actors(const StoredGroup& group, const StoredShare& share, u32 node) {
  const bool pool = group.kind == GroupKind::pool;
  const auto is_here = [&](u64 address) {
    return is_address_in(group, address) &&
           (node == whole_group || group.node_of(group.position_of(address)) == node);
  };
  std::unordered_set<u64> taken;
  const auto take = [&](u64 address) {
    expect_valid(
        is_here(address) && taken.insert(pool ? group.position_of(address) : address).second,
        "an actor's address");
  };
  if (group.kind != GroupKind::spawned) {
    for (const StoredActor& actor : share.actors) {
      const bool awaits_event = !pool && !share.event_queues.bytes.empty() &&
                                actor.stage == static_cast<u64>(LifeStage::unstarted);
      expect_valid(awaits_event || actor.stage == static_cast<u64>(LifeStage::running), "an actor");
      take(actor.address);
    }
  } else if (auto actor = share.actors.begin(); !share.actors.empty()) {
    group.for_each_range(node, [&](u32 first, u32 count) {
      for (u32 i = 0; i < count; ++i, ++actor) {
        expect_valid(actor->address == GroupId{{group.first}}.at(first + i).bits &&
                         actor->stage <= static_cast<u64>(LifeStage::ended),
                     "an actor");
      }
    });
  }
  expect_valid(
      (pool || share.unborn.empty()) && (group.kind != GroupKind::spawned || share.spent.empty()),
      "a group's addresses");
  for (const u64 address : share.unborn) take(address);
  for (const u64 address : share.spent)
    pool ? take(address) : expect_valid(is_here(address), "a spent address");
  for (const StoredMonitor& monitor : share.monitors)
    expect_valid(monitor.count != 0 && monitor.count <= UINT32_MAX, "a monitor");
}

/// Returns how many positions the share covers.
u64 check_share(const StoredGroup& group, const StoredActorType& type, const StoredShare& share,
                u32 node) {
  u64 positions = 0;
  group.for_each_range(node, [&](u32 /*first*/, u32 count) { positions += count; });
  const u64 size = type.state.size;
  const u64 count = group.kind != GroupKind::spawned ? share.actors.size() : positions;
  const std::size_t restart_bytes = share.restart_states.bytes.size();
  expect_valid(share.states.bytes.size() == count * size &&
                   share.keys.bytes.size() == count * type.key_size(),
               "the number of a group's states or keys");
  expect_valid(share.actors.size() == (type.lifecycle ? count : 0),
               "the number of a group's lives");
  expect_valid(restart_bytes == 0 || (type.lifecycle && group.kind != GroupKind::keyed &&
                                      restart_bytes == count * size),
               "a group's supervision");
  check_actors(group, share, node);
  expect_valid(
      share.event_queues.bytes.size() == (type.event_bytes != 0 ? count * sizeof(EventQueue) : 0),
      "the number of a group's event queues");
  u64 event_bytes = 0;
  for (const EventQueue& queue : share.event_queues.values<EventQueue>()) {
    expect_valid(queue.ordered <= queue.events.size &&
                     (queue.events.size == 0 || queue.events.address == event_bytes),
                 "an event queue");
    event_bytes += u64{queue.events.size} * type.event_bytes;
  }
  expect_valid(event_bytes == share.events.bytes.size(), "the number of a group's events");
  return positions;
}

void check_group(const Image& image, const StoredGroup& group) {
  const StoredActorType& type = image.types[group.type];
  expect_valid(group.kind >= GroupKind::spawned && group.kind <= GroupKind::keyed,
               "a kind of group");
  const bool pooled = group.kind != GroupKind::spawned;
  const bool keyed = group.kind == GroupKind::keyed;
  const Header first{group.first};
  expect_valid(is_range(first, group.positions, pooled) &&
                   (!pooled || (group.positions != 0 && group.positions <= max_pool_size &&
                                first.index() % group.generation_step() == 0)),
               "a group's address");
  // A keyed group's positions are its capacity times its nodes, rounded up, or up to 1,024 if that
  // is more.
  expect_valid(keyed
                   ? std::has_single_bit(group.positions) &&
                         group.positions <= std::max<u64>(1024, 4 * u64{max_nodes} * group.capacity)
                   : group.positions == group.capacity,
               "a group's capacity");
  expect_valid(group.constants.bytes.size() == type.constants.size && (pooled || !group.grows),
               "a group's constants or its growth");
  expect_valid(keyed == (type.key != KeyKind::none) && (type.lifecycle || !pooled),
               "a group's traits");

  expect_valid(group.initial.bytes.size() == (type.lifecycle ? type.state.size : 0),
               "the number of a group's lives");
  expect_valid(group.supervision.on_failure <= OnFailure::escalate &&
                   (keyed || group.expire_after == never_due),
               "a group's supervision");

  const PlacementList& placement = group.placement;
  const u64 last = group.positions == 0 ? 0 : group.positions - 1;
  expect_valid((image.nodes <= 1 && group.shares.empty()) ||
                   (placement.shift <= 32 && placement.nodes.size() > last >> placement.shift &&
                    std::ranges::max(placement.nodes) < image.nodes),
               "a group's placement");
  std::optional<u32> previous;
  for (const StoredSection& section : group.shares)
    expect_valid(std::exchange(previous, section.node) < section.node && section.node < image.nodes,
                 "the node of a section");
  u64 covered = 0;
  for_each_share(image, group, [&](const StoredShare& share, u32 node) {
    covered += check_share(group, type, share, node);
  });
  expect_valid(covered == group.positions, "the number of a group's sections");
}

/// Every timer's owner must be alive, since nobody else would ever free the timer.
void check_timers(const Image& image, const ImageIndex& index) {
  std::unordered_set<u64> owners_with_lifecycle;
  std::optional<u32> last;
  for (const StoredTimer& timer : image.timers) {
    const Header owner{timer.owner};
    const StoredGroup* group = index.group_of(owner);
    expect_valid(timer.number < image.timer_serials.size() && last < timer.number &&
                     group != nullptr && !owner.has(lap_bit | more_bit | form_bits | signal_bit),
                 "a timer");
    last = timer.number;
    if (image.types[group->type].lifecycle) owners_with_lifecycle.insert(owner.receiver().bits);
  }
  for (const StoredGroup& group : image.groups) {
    if (owners_with_lifecycle.empty()) break;
    for_each_share(image, group, [&](const StoredShare& share, u32 /*node*/) {
      for (const StoredActor& actor : share.actors) {
        if (actor.stage == static_cast<u64>(LifeStage::running))
          owners_with_lifecycle.erase(actor.address);
      }
    });
  }
  expect_valid(owners_with_lifecycle.empty(), "the owner of a timer");
}

void check_timelines(const Image& image) {
  expect_valid(image.timelines.size() <= max_timelines, "the number of timelines");
  std::set<u64> attached;
  for (const StoredTimeline& timeline : image.timelines) {
    expect_valid(is_range({timeline.address}, 1, false) && timeline.lookahead != 0 &&
                     timeline.groups.size() <= max_timeline_groups &&
                     timeline.sources.size() <= max_sources,
                 "a timeline");
    for (const u64 first : timeline.groups) {
      const auto group = std::ranges::find(image.groups, first, &StoredGroup::first);
      expect_valid(group != image.groups.end() && image.types[group->type].event_bytes != 0 &&
                       attached.insert(first).second,
                   "a timeline's group");
    }
  }
}

void check_message(const Image& image, const ImageIndex& index, const StoredMessage& message) {
  const Header to{message.to};
  const MessageKind kind = message.kind;
  expect_valid(kind <= MessageKind::event && !to.has(lap_bit | more_bit | form_bits | signal_bit) &&
                   (message.is_users() || to == to.receiver()) &&
                   (to.group() == null_group || to.group() >= first_spawned_group),
               "the kind or the receiver of a message");
  const bool may_be_long = to.packed() && !message.is_broadcast();
  expect_valid(
      message.bytes.size() <= (may_be_long ? INT32_MAX : max_message_bytes + continuation_bytes) &&
          (!to.packed() || may_be_long || message.bytes.size() <= max_inline_bytes),
      "the size of a message");
  expect_valid(message.key.empty() || message.key.size() == index.key_size_for(to),
               "a message's key");
  if (kind == MessageKind::request || kind == MessageKind::answer) {
    expect_valid(is_request(message.other) && TimerToken{message.other}.status() == 0 &&
                     message.number < status_due,
                 "a request");
  }
  if (const StoredGroup* pool = index.group_of(to);
      pool != nullptr && (kind == MessageKind::create || kind == MessageKind::spawn)) {
    expect_valid(
        message.bytes.empty() || message.bytes.size() == image.types[pool->type].state.size,
        "a new actor's state");
  }
  expect_valid(
      kind != MessageKind::event || message.bytes.size() >= EventStamp::wire_parts * sizeof(u32),
      "the size of an event");
  if (kind == MessageKind::partial_publication) {
    const auto topic = index.topic_of(to);
    expect_valid(topic && to.receiver().bits == image.topics[*topic].address &&
                     !message.is_broadcast() && message.number < message.end &&
                     message.end <= image.topics[*topic].subscribers.size(),
                 "the subscribers of a publication");
  }
  expect_valid(!message.is_broadcast() ||
                   (message.end > to.index() && message.end <= max_group_size &&
                    std::has_single_bit(message.run) && message.run <= 1024 &&
                    message.stride % message.run == 0 && message.stride / message.run <= 0xFFFF),
               "the range of a broadcast");
  if (kind != MessageKind::question) return;
  expect_valid(message.other < image.reductions.size(), "a question's reduction");
  const StoredReduction& reduction = image.reductions[message.other];
  const Header first{reduction.question};
  expect_valid(message.is_broadcast() && to.with_index(first.index()) == first &&
                   to.index() >= first.index() &&
                   message.end - first.index() <= reduction.positions && !message.bytes.empty() &&
                   message.bytes.size() % sizeof(QuestionTrailer) == 0,
               "a reduction's question");
}

void check_reduction(const Image& image, const ImageIndex& index,
                     const StoredReduction& reduction) {
  const Header question{reduction.question};
  const bool is_own = reduction.operation == ReduceOperation::combine;
  expect_valid(reduction.operation <= ReduceOperation::checked_sum &&
                   reduction.number <= NumberKind::floating && reduction.result_bytes != 0 &&
                   reduction.result_bytes <= (is_own ? max_combined_answer_bytes : sizeof(u64)) &&
                   is_request(reduction.request) && reduction.status < status_due &&
                   reduction.failure.bytes.size() == sizeof(Failure) && !question.has(0xFF) &&
                   question.group() >= first_spawned_group && reduction.positions != 0,
               "a reduction");
  const std::size_t count = reduction.values.bytes.size() / reduction.kind().value_bytes();
  expect_valid(
      reduction.values.bytes.size() == count * reduction.kind().value_bytes() &&
          (question.pooled()
               ? reduction.positions <= max_pool_size && count <= 4 * u64{max_pool_size}
               : count == reduction.positions) &&
          reduction.ranks.bytes.size() == (is_own && question.pooled() ? count * sizeof(u64) : 0),
      "the answers of a reduction");
  const StoredGroup* group = index.group_of(question);
  if (group == nullptr) return;
  const auto& messages = image.types[group->type].messages;
  expect_valid(question.message() < messages.size() && reduction.positions <= group->positions &&
                   (is_own ? messages[question.message()].reply.size == reduction.result_bytes
                           : messages[question.message()].reply.size <= sizeof(u64)),
               "the type of a reduction's answers");
}

void check_port(const StoredPort& port) {
  expect_valid(port.kind <= PortKind::inbox && port.name.size() <= max_name_bytes,
               "an inbox or a service");
  if (port.name.empty())
    return expect_valid(Header{port.address}.group() == host_group, "a port's address");
  const PortCut& cut = port.backlog;
  const bool packed = port.message_size == variable_size;
  u64 left = cut.bytes.size();
  for (const u64 size : cut.sizes) {
    expect_valid(size <= left, "the size of an unread message");
    left -= size;
  }
  const bool fits = packed ? cut.sizes.size() == cut.unread && left == 0
                    : port.message_size == 0
                        ? left == 0
                        : left % port.message_size == 0 && left / port.message_size == cut.unread;
  expect_valid(fits && (packed || cut.sizes.empty()) && cut.unread <= cut.offset &&
                   cut.requests.size() == (port.kind == PortKind::service ? cut.unread : 0),
               "the number of an inbox's or a service's messages");
  for (const u64 request : cut.requests)
    expect_valid(request == 0 || is_request(request), "a request");
}

}  // namespace

void check_image(const Image& image) {
  expect_valid(image.nodes <= max_nodes &&
                   (image.rank_of_node.empty() || (image.rank_of_node.size() == image.nodes &&
                                                   std::ranges::is_sorted(image.rank_of_node))),
               "the number of nodes");
  for (const StoredActorType& type : image.types) check_type(type);
  for (const StoredGroup& group : image.groups) {
    expect_valid(group.type < image.types.size(), "the type of a group");
    check_group(image, group);
  }
  for (const StoredTopic& topic : image.topics) {
    expect_valid(is_range({topic.address}, 1, false) &&
                     (topic.parts.empty() || topic.parts.size() == topic.subscribers.size()) &&
                     topic.capacity != 0 && topic.capacity <= max_subscribers &&
                     topic.message_bytes <= max_inline_bytes,
                 "a topic");
  }
  expect_valid(image.phases.size() <= max_phases, "the number of phases");
  for (const StoredPhase& phase : image.phases)
    expect_valid(is_range({phase.address}, 1, false) && phase.groups.size() <= max_phase_groups,
                 "a phase");
  const ImageIndex index{image};
  check_timers(image, index);
  check_timelines(image);

  std::set<u32> places;
  for (const StoredBuffer& buffer : image.buffers) {
    expect_valid(buffer.id != 0 && buffer.id >> BufferId::number_bits == 0 &&
                     places.insert(buffer.id % table_entries).second &&
                     buffer.section.node < std::max(image.nodes, 1U),
                 "a buffer's id");
  }
  for (const StoredReduction& reduction : image.reductions)
    check_reduction(image, index, reduction);
  for_each_message(image.messages.bytes,
                   [&](const StoredMessage& each) { check_message(image, index, each); });
  for (const StoredPort& port : image.ports) check_port(port);
  for (const auto& [name, value] : image.values)
    expect_valid(
        !name.empty() && name.size() <= max_name_bytes && value.bytes.size() <= value.type.size,
        "a remembered value");
  for (const auto& [name, offset] : image.offsets)
    expect_valid(!name.empty() && name.size() <= max_name_bytes, "a Sender's name");
}

}  // namespace ringlet::detail

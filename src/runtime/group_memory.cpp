#include "runtime/group_memory.hpp"

#include <fmt/format.h>

#include <ringlet/detail/dispatch/topic_actor.hpp>
#include <ringlet/error.hpp>

#include "runtime/group_states.hpp"
#include "support/deadline.hpp"
#include "support/type_name.hpp"

namespace ringlet::detail {
namespace {

/// With this many buckets, a few keys seldom share a bucket, and therefore a shard.
constexpr u32 least_buckets = 1024;

/// A pool that grows has this many positions for each node. More would leave each too few
/// addresses.
constexpr u32 growing_pool_size = 1 << 26;
/// A keyed group that grows has this many buckets, since its handles hold their number.
constexpr u32 growing_buckets = 1 << 22;

/// Allocates the arrays that have an element for each slot. A group that grows starts with about
/// 2 MiB for the largest, which is the least that a GPU maps.
void add_slots(GroupPart& part, const GroupPlan& plan, bool keeps_restart_states,
               const std::string& purpose) {
  const ActorType& type = plan.type;
  const auto bits_if = [](bool wanted, std::size_t bytes) { return wanted ? u64{8} * bytes : 0; };
  const bool keyed = plan.kind == GroupKind::keyed;
  const bool expires =
      keyed && whole_nanoseconds(plan.expire_after) != never_due && part.slots != 0;
  const auto first =
      static_cast<u32>(std::max<std::size_t>(2'000'000 / std::max(type.size, sizeof(Life)), 1));
  const GrowthPlan arrays{
      {bits_if(true, type.size), bits_if(type.traits.lifecycle, sizeof(Life)),
       bits_if(keeps_restart_states, type.size), bits_if(keyed, sizeof(BucketEntry)),
       bits_if(keyed, type.key_size), bits_if(expires, sizeof(u64)), bits_if(expires, sizeof(u64)),
       expires ? 64 / deadlines_per_leaf : 0, bits_if(type.traits.timeline, sizeof(EventQueue))},
      plan.grows ? std::min(first, part.slots) : part.slots,
      part.slots,
      true,
      purpose};
  const ItemTable table = plan.kind != GroupKind::spawned
                              ? part.allocations.table(arrays)
                              : ItemTable{{}, part.allocations.growing(arrays).arrays};
  GroupDetails& details = part.details;
  part.states = table.arrays[0];
  details.free = table.free;
  details.lives = table.array<Life>(1);
  details.restart_states = table.arrays[2];
  details.entries = table.array<BucketEntry>(3);
  details.keys = table.arrays[4];
  details.expiring = table.array<u64>(5);
  details.expiries = {table.array<u64>(6), table.array<u64>(7)};
  details.event_queues = table.array<EventQueue>(8);
}

/// Allocates and fills what a group has once on a node, but for its initial state.
void add_details(NodeMemory& node, GroupPart& part, const GroupMemory& group, const GroupPlan& plan,
                 const std::string& purpose) {
  const ActorType& type = plan.type;
  AllocationSet& allocations = part.allocations;
  GroupDetails& details = part.details;
  if (type.traits.lifecycle) {
    details.supervision = plan.supervision;
    details.expire_after = whole_nanoseconds(plan.expire_after);
    details.initial = allocations.allocate<std::byte>(type.size, purpose);
  }
  if (type.traits.lifecycle && !group.generators.empty()) {
    details.generators = allocations.upload(group.generators, purpose);
    details.generator_count = static_cast<u32>(group.generators.size());
  }
  if (plan.kind == GroupKind::keyed) {
    details.buckets =
        allocations.allocate<Bucket>(part.slots == 0 ? 1 : details.positions, purpose);
    details.key_bytes = static_cast<u32>(type.key_size);
  }
  if (plan.kind != GroupKind::spawned) {
    details.occupancy = Occupancy::for_positions(details.positions, node.backend().shape().shards);
    details.occupancy.words = allocations.allocate<u32>(details.occupancy.word_count(), purpose);
  }
  if (plan.kind == GroupKind::pool && !group.distribution->only()) {
    details.chunk_shift = group.distribution->shift();
    details.chunk_positions =
        allocations.upload(group.distribution->chunk_positions(node.node().links.self), purpose);
  }
  details.event_bytes = event_bytes_of(type);
  if (type.traits.phases)
    details.stamps = allocations.allocate<Stamp>(node.node().queues.for_actors, purpose);
  if (type.traits.constants) {
    const Memory defaults = map_host_memory(type.constants.size, purpose);
    type.make_default_constants(defaults.get());
    auto* constants = allocations.allocate<std::byte>(type.constants.size, purpose);
    node.backend().write({constants, type.constants.size},
                         plan.constants.empty() ? defaults.get() : plan.constants.data());
    details.constants = constants;
  }
  if (type.traits.lifecycle || type.traits.phases || type.traits.constants || type.traits.timeline)
    part.node_details = allocations.upload(std::vector{details}, purpose);
}

void own_containers(NodeMemory& node, GroupPart& part, const ContainerLayout& layout) {
  const auto arrays = [&backend = node.backend(), size = layout.size(), states = part.states,
                       slots = part.slots, details = part.details] {
    const std::size_t bytes =
        size *
        (details.free.counters != nullptr ? items_with_memory(backend, details.free) : slots);
    std::vector<Bytes> all{{states, bytes}};
    if (details.restart_states != nullptr) all.emplace_back(details.restart_states, bytes);
    if (details.initial != nullptr) all.emplace_back(details.initial, size);
    return all;
  };
  part.containers = std::make_unique<OwnedContainers>(node, layout, arrays);
}

void own_events(NodeMemory& node, GroupPart& part, u32 event_bytes) {
  const auto arrays = [&backend = node.backend(), slots = part.slots, details = part.details] {
    const u32 count = details.free.counters != nullptr ? ever_used(backend, details.free) : slots;
    return std::vector{std::as_bytes(std::span{details.event_queues, count})};
  };
  part.events = std::make_unique<OwnedContainers>(node, event_queue_layout(event_bytes), arrays);
}

/// Uploads the group's table of homes. A keyed group takes its slots from free lists, so its table
/// gives only the node and the bucket.
void add_homes(NodeBackend& backend, GroupPart& part, const GroupMemory& group) {
  part.homes = group.homes();
  if (part.homes.chunks == nullptr) return;
  const Distribution& distribution = *group.distribution;
  const std::size_t chunk_bytes = distribution.chunks().size_bytes();
  part.home_table =
      backend.allocate(chunk_bytes + distribution.spans().size_bytes(), "a group's placement");
  auto* chunks = as<Home>(part.home_table);
  auto* spans = reinterpret_cast<Span*>(part.home_table.get() + chunk_bytes);
  if (group.kind == GroupKind::keyed) {
    store<Home>(backend, chunks, distribution.unpacked_chunks());
  } else {
    store<Home>(backend, chunks, distribution.chunks());
  }
  store<Span>(backend, spans, distribution.spans());
  part.homes.chunks = chunks;
  part.homes.spans = spans;
}

u32 position_bits(u32 positions) { return static_cast<u32>(std::bit_width(positions - 1)); }

}  // namespace

u32 event_bytes_of(const ActorType& type) {
  u32 most = 0;
  for (const MessageType& each : type.messages) {
    if (!each.dispatch_flags.is_packed_message() && each.message.size <= max_event_bytes)
      most = std::max(most, static_cast<u32>(each.message.size));
  }
  return type.traits.timeline ? queued_event_bytes(most) : 0;
}

ContainerLayout event_queue_layout(u32 event_bytes) {
  return {{{sizeof(EventQueue), {{offsetof(EventQueue, events), 1}}}, {event_bytes}}};
}

GroupMemory GroupMemory::for_builtin(NodeSet& node_set, u32 home, u32 positions,
                                     std::optional<Header> at) {
  GroupMemory group{
      addresses_for(GroupKind::spawned, positions, at),
      std::make_shared<Distribution>(Distribution::on(home, positions, node_set.size()))};
  for (NodeMemory& memory : node_set)
    group.parts.push_back({.allocations = AllocationSet{memory.backend()}, .homes = group.homes()});
  return group;
}

GroupPlan GroupMemory::bounded(GroupPlan plan) {
  plan.grows = plan.kind != GroupKind::spawned && plan.count == unlimited;
  if (plan.grows) plan.count = plan.kind == GroupKind::pool ? growing_pool_size : max_pool_size;
  return plan;
}

void GroupMemory::check(const GroupPlan& plan) {
  if (plan.kind == GroupKind::spawned && plan.count > max_group_size) {
    throw InvalidArgument{fmt::format("{} actors were asked for, and a group holds at most {}",
                                      plan.count, max_group_size)};
  }
  if (plan.kind != GroupKind::spawned && (plan.count == 0 || plan.count > max_pool_size)) {
    throw InvalidArgument{
        fmt::format("the capacity is {}, and that of a pool or a keyed group is from 1 to {}",
                    plan.count, max_pool_size)};
  }
  if (plan.type.traits.timeline && plan.expire_after != forever) {
    throw InvalidArgument{
        "KeyedOptions::expire_after is in real time, so an actor on a timeline cannot have it; let "
        "the actor schedule an event for itself, and stop when that comes"};
  }
  for (const auto& [name, value] :
       {std::pair{"KeyedOptions::expire_after", plan.expire_after},
        {"Supervision::restart_window", plan.supervision.restart_window}}) {
    if (value.count() > 0) continue;
    throw InvalidArgument{fmt::format("{} is {} s, but must be above 0", name, seconds(value))};
  }
}

u32 GroupMemory::positions_for(const GroupPlan& plan, u32 nodes) {
  check(plan);
  if (plan.kind == GroupKind::spawned) return static_cast<u32>(plan.count);
  if (plan.kind == GroupKind::keyed && plan.grows) return growing_buckets;
  // Each node must get the whole capacity. Placement in blocks gives it that if its share is a
  // whole number of chunks.
  const std::size_t chunk = nodes == 1 ? 1 : std::bit_floor(plan.count / 16 | 1);
  const std::size_t share = (plan.count + chunk - 1) / chunk * chunk;
  const auto total = static_cast<u32>(std::min<std::size_t>(share * nodes, max_pool_size));
  return plan.kind == GroupKind::pool ? total : std::max(std::bit_ceil(total), least_buckets);
}

std::shared_ptr<AddressRange> GroupMemory::addresses_for(GroupKind kind, u32 positions,
                                                         std::optional<Header> at) {
  if (kind == GroupKind::spawned)
    return std::make_shared<AddressRange>(AddressRange::for_group(positions, at));
  auto range = std::make_shared<AddressRange>(AddressRange::for_pool(position_bits(positions), at));
  // If the group then cannot be made, only its first two generations count as used.
  range->unused_from(number_in_pool(range->first()) + (u64{2} << position_bits(positions)));
  return range;
}

GroupMemory GroupMemory::for_actors(NodeSet& node_set, const GroupPlan& plan,
                                    Distribution distribution,
                                    std::shared_ptr<AddressRange> addresses,
                                    const std::optional<Contents>& contents) {
  const ActorType& type = plan.type;
  GroupMemory group{.addresses = std::move(addresses),
                    .distribution = std::make_shared<Distribution>(std::move(distribution)),
                    .kind = plan.kind,
                    .capacity = static_cast<u32>(plan.count),
                    .grows = plan.grows,
                    .seed = plan.seed,
                    .ordinal = plan.ordinal,
                    .containers = ContainerLayout::of(type)};
  for (const u64 offset : generator_offsets(TypeDescription::of(type.state)))
    group.generators.push_back(
        {offset, scatter((u64{plan.ordinal} << 32) + group.generators.size() + 1)});
  const bool pooled = plan.kind != GroupKind::spawned;
  GroupDetails details{};
  details.first = group.first();
  if (pooled) {
    details.positions = group.positions();
    details.position_bits = position_bits(group.positions());
    details.seed = plan.seed;
    details.highest_number = number_in_pool(details.first) + 2 * details.generation_step() - 1;
    group.position_mask = (1U << details.position_bits) - 1;
  }
  const bool states_differ =
      plan.kind == GroupKind::pool ||
      (!pooled && (contents ? contents->has_restart_states
                            : plan.initial.size() > type.size || !group.generators.empty()));
  const bool restarts = type.traits.lifecycle && !type.traits.timeline &&
                        plan.supervision.on_failure == OnFailure::restart;

  for (u32 node = 0; node < node_set.size(); ++node) {
    NodeBackend& backend = node_set[node].backend();
    GroupPart& part = group.parts.emplace_back(
        GroupPart{AllocationSet{backend}, nullptr, group.distribution->slots(node), details});
    if (plan.kind == GroupKind::keyed && part.slots != 0) {
      const u32 living = contents ? contents->living[node] : 0;
      part.slots = group.capacity + (living > group.capacity ? living : 0);
    }
    const std::string name = demangle(type.identity.name());
    const std::string purpose = plan.grows ? "actors of type " + name
                                           : fmt::format("{} actors of type {}", part.slots, name);
    add_slots(part, plan, states_differ && restarts, purpose);
    add_details(node_set[node], part, group, plan, purpose);
    add_homes(backend, part, group);
    if (group.containers.has_containers()) own_containers(node_set[node], part, group.containers);
    if (type.traits.timeline) own_events(node_set[node], part, event_bytes_of(type));
  }
  if (type.traits.lifecycle && !plan.initial.empty()) {
    put_initial_state(
        node_set, group, plan.initial.first(type.size),
        contents ? gather_from_contents(contents->initial_contents) : gather_from_host);
  }
  if (!pooled && !contents) put_spawned_states(node_set, group, plan.initial);
  if (pooled) group.addresses->unused_from(numbers_per_pool);
  return group;
}

GroupMemory GroupMemory::for_topic(NodeSet& node_set, u32 home, std::size_t subscribers,
                                   u32 message_size, std::optional<Header> at) {
  if (subscribers != unlimited && (subscribers == 0 || subscribers > max_subscribers)) {
    throw InvalidArgument{
        fmt::format("room for {} subscribers was asked for, and a topic has 1 to {}", subscribers,
                    max_subscribers)};
  }
  const auto capacity = static_cast<u32>(std::min<std::size_t>(subscribers, max_subscribers));
  const bool is_one_part = capacity <= TopicPart::room;
  const u32 addresses =
      is_one_part ? 1 : std::min(max_topic_parts, max_group_size - at.value_or(Header{}).index());
  GroupMemory topic = for_builtin(node_set, home, addresses, at);
  topic.capacity = capacity;
  topic.grows = subscribers == unlimited;
  topic.containers.types = {{sizeof(TopicPart)}};
  for (u32 branch = 0; branch < topic_branches; ++branch)
    topic.containers.types[0].places.push_back({branch * sizeof(RawStorage), 0});

  // In a tree, a subscription may overtake the unsubscription that makes room for it. The slack
  // keeps that from being refused.
  const u32 most = is_one_part || topic.grows ? capacity : capacity + capacity / 4;
  GroupPart& part = topic.parts[home];
  auto* table = part.allocations.upload(
      std::vector{TopicTable{topic.first(), addresses, most, message_size, 1, 0, {}}},
      "a topic's subscribers");
  part.states = reinterpret_cast<std::byte*>(table);
  part.containers = std::make_unique<OwnedContainers>(node_set[home], topic.containers, [table] {
    return std::vector{Bytes{bytes_of(table->top), sizeof(TopicPart)}};
  });
  return topic;
}

GroupMemory GroupMemory::for_phase(NodeSet& node_set, u32 home, std::span<const GroupId> groups,
                                   std::optional<Header> at) {
  GroupMemory phase = for_builtin(node_set, home, 1, at);
  PhaseState state{};
  for (std::size_t i = 0; i < groups.size(); ++i) state.groups[i] = groups[i].first;
  for (GroupPart& part : phase.parts)
    part.states =
        reinterpret_cast<std::byte*>(part.allocations.upload(std::vector{state}, "a phase"));
  return phase;
}

u64 GroupMemory::highest_number(NodeSet& node_set) const {
  u64 highest = 0;
  for (u32 node = 0; node < node_set.size(); ++node)
    highest = std::max(
        highest, fetch_one(node_set[node].backend(), &parts[node].node_details->highest_number));
  return highest;
}

void GroupMemory::record_used_addresses(NodeSet& node_set) const {
  if (kind != GroupKind::spawned) addresses->unused_from(highest_number(node_set) + 1);
}

u32 GroupMemory::used_positions(NodeSet& node_set) const {
  if (kind != GroupKind::pool || !grows) return positions();
  u32 end = 0;
  for (u32 node = 0; node < node_set.size(); ++node) {
    if (const u32 used = ever_used(node_set[node].backend(), parts[node].details.free))
      end = std::max(end, distribution->position_at({node, used - 1}) + 1);
  }
  return end;
}

void GroupMemory::set_constants(NodeSet& node_set, u32 node, Bytes constants) const {
  store<std::byte>(node_set[node].backend(), const_cast<std::byte*>(parts[node].details.constants),
                   constants);
}

}  // namespace ringlet::detail

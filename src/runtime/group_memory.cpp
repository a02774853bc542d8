#include "runtime/group_memory.hpp"

#include <fmt/format.h>

#include <cmath>
#include <ringlet/detail/dispatch/topic_actor.hpp>
#include <ringlet/error.hpp>

#include "support/deadline.hpp"
#include "support/type_name.hpp"

namespace ringlet::detail {
namespace {

/// With this many buckets, a few keys seldom share a bucket, and therefore a shard.
constexpr u32 least_buckets = 1024;

/// `initial` is one state to repeat, or all of them.
void fill(NodeBackend& backend, std::span<std::byte> states, Bytes initial) {
  const auto is_zero = [](std::byte value) { return value == std::byte{0}; };
  if (states.empty() || std::all_of(initial.begin(), initial.end(), is_zero)) return;
  backend.write(states.first(initial.size()), initial.data());
  for (std::size_t done = initial.size(); done < states.size(); done *= 2) {
    backend.copy(states.subspan(done, std::min(done, states.size() - done)), states.data());
  }
}

/// Allocates what a lifecycle needs on one node. `initial` has the states of this part's slots, or
/// one for all of them.
void add_lives(NodeBackend& backend, GroupPart& part, const GroupPlan& plan, Bytes initial,
               bool states_differ, const std::string& purpose) {
  const std::size_t size = plan.type.size;
  const u32 count = part.slots;
  GroupDetails& details = part.details;
  details.lives = part.allocations.allocate<Life>(count, purpose);
  details.supervision = plan.supervision;
  details.expire_after = whole_nanoseconds(plan.expire_after);

  auto* common = part.allocations.allocate<std::byte>(size, purpose);
  if (!plan.initial.empty()) fill(backend, {common, size}, plan.initial.first(size));
  details.initial = common;
  const bool differ = states_differ || plan.kind == GroupKind::pool || plan.initial.size() > size;
  if (differ && plan.supervision.on_failure == OnFailure::restart) {
    details.restart_states = part.allocations.allocate<std::byte>(count * size, purpose);
    fill(backend, {details.restart_states, count * size}, initial);
  }

  if (plan.kind != GroupKind::spawned) details.free = part.allocations.free_list(count, purpose);
  if (plan.kind == GroupKind::keyed) {
    details.buckets =
        part.allocations.allocate<Bucket>(count == 0 ? 1 : details.positions, purpose);
    details.entries = part.allocations.allocate<BucketEntry>(count, purpose);
    details.key_bytes = static_cast<u32>(plan.type.key_size);
    details.keys = part.allocations.allocate<std::byte>(count * plan.type.key_size, purpose);
  }
  if (details.expire_after != never_due && count != 0) {
    details.expiries = part.allocations.deadlines(count, purpose);
    details.expiring = part.allocations.allocate<u64>(count, purpose);
  }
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

/// Lists the free addresses of a pool that spans nodes. A free list would name its fresh things as
/// the pool's first positions, which are not the ones that this node has.
void fill_pool_free_lists(NodeSet& node_set, const GroupMemory& pool) {
  const u64 first = number_in_pool(pool.first()) + pool.parts.front().details.generation_step();
  std::vector<std::vector<u64>> numbers(node_set.size());
  for (u32 position = 0; position < pool.positions(); ++position)
    numbers[pool.distribution->node_of(position)].push_back(first + position);
  for (u32 node = 0; node < node_set.size(); ++node)
    refill(node_set[node].backend(), pool.parts[node].details.free, numbers[node].size(),
           numbers[node]);
}

/// Splits an array with `size` bytes for each position into an array of slots for each node.
std::vector<std::vector<std::byte>> scatter_to_nodes(const Distribution& distribution, Bytes whole,
                                                     std::size_t size) {
  std::vector<std::vector<std::byte>> parts(distribution.spans().size());
  distribution.for_each_chunk([&](Home home, u32 position, u32 count) {
    const Bytes rest = whole.subspan(std::min(position * size, whole.size()));
    const Bytes chunk = rest.first(std::min(count * size, rest.size()));
    parts[home.node].insert(parts[home.node].end(), chunk.begin(), chunk.end());
  });
  return parts;
}

u32 position_bits(u32 positions) { return static_cast<u32>(std::bit_width(positions - 1)); }

/// Makes the addresses and empty parts of a topic or a phase, which lives on `home`.
GroupMemory builtin_group(NodeSet& node_set, u32 home, u32 positions, std::optional<Header> at) {
  GroupMemory group{
      GroupMemory::addresses_for(GroupKind::spawned, positions, at),
      std::make_shared<Distribution>(Distribution::on(home, positions, node_set.size()))};
  for (NodeMemory& memory : node_set)
    group.parts.push_back({.allocations = AllocationSet{memory.backend()}, .homes = group.homes()});
  return group;
}

}  // namespace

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
                                    const Contents& contents) {
  const std::vector<u32>& living = contents.living;
  GroupMemory group{std::move(addresses), std::make_shared<Distribution>(std::move(distribution)),
                    plan.kind};
  group.capacity = static_cast<u32>(plan.count);
  const bool pooled = plan.kind != GroupKind::spawned;
  GroupDetails details{};
  details.first = group.first();
  if (pooled) {
    details.positions = group.positions();
    details.position_bits = position_bits(group.positions());
    details.highest_number = number_in_pool(details.first) + 2 * details.generation_step() - 1;
    group.position_mask = (1U << details.position_bits) - 1;
  }

  const std::size_t size = plan.type.size;
  const bool scattered = !group.distribution->only();
  std::vector<std::vector<std::byte>> dealt;
  if (scattered && plan.initial.size() > size)
    dealt = scatter_to_nodes(*group.distribution, plan.initial, size);

  for (u32 node = 0; node < node_set.size(); ++node) {
    NodeBackend& backend = node_set[node].backend();
    GroupPart& part = group.parts.emplace_back(
        GroupPart{AllocationSet{backend}, nullptr, group.distribution->slots(node), details});
    if (plan.kind == GroupKind::keyed && part.slots != 0) {
      const u32 crowd = living.empty() || living[node] <= group.capacity ? 0 : living[node];
      part.slots = group.capacity + crowd;
    }
    const Bytes initial = dealt.empty() ? plan.initial : dealt[node];
    const std::string purpose =
        fmt::format("{} actors of type {}", part.slots, demangle(plan.type.identity.name()));
    part.states = part.allocations.allocate<std::byte>(part.slots * size, purpose);
    if (!pooled) fill(backend, {part.states, part.slots * size}, initial);

    const Traits traits = plan.type.traits;
    if (traits.lifecycle)
      add_lives(backend, part, plan, initial, contents.has_restart_states, purpose);
    if (pooled) {
      Occupancy& occupancy = part.details.occupancy;
      occupancy = Occupancy::for_positions(details.positions, backend.shape().shards);
      occupancy.words = part.allocations.allocate<u32>(occupancy.word_count(), purpose);
    }
    if (traits.phases) {
      part.details.stamps =
          part.allocations.allocate<Stamp>(node_set[node].node().queues.for_actors, purpose);
    }
    if (traits.lifecycle || traits.phases)
      part.node_details = part.allocations.upload(std::vector{part.details}, purpose);
    add_homes(backend, part, group);
  }
  if (plan.kind == GroupKind::pool && scattered) fill_pool_free_lists(node_set, group);
  if (pooled) group.addresses->unused_from(numbers_per_pool);
  return group;
}

GroupMemory GroupMemory::for_topic(NodeSet& node_set, u32 home, std::size_t subscribers,
                                   u32 message_size, std::optional<Header> at) {
  if (subscribers == 0 || subscribers > max_subscribers) {
    throw InvalidArgument{
        fmt::format("room for {} subscribers was asked for, and a topic has 1 to {}", subscribers,
                    max_subscribers)};
  }
  const u32 parts = parts_for_topic(subscribers);
  // Subscribers are hashed to parts. This room is twelve standard deviations above the mean, which
  // is never reached.
  const auto room =
      static_cast<u32>(std::min<std::size_t>(subscribers, subscribers_per_part * 5 / 2));
  GroupMemory topic = builtin_group(node_set, home, parts, at);
  topic.capacity = static_cast<u32>(subscribers);
  constexpr std::string_view purpose = "a topic's subscribers";
  AllocationSet& allocations = topic.parts[home].allocations;
  const TopicTable table{topic.first(),
                         parts,
                         room,
                         message_size,
                         allocations.allocate<u32>(parts, purpose),
                         allocations.allocate<Header>(std::size_t{parts} * room, purpose)};
  topic.parts[home].states =
      reinterpret_cast<std::byte*>(allocations.upload(std::vector{table}, purpose));
  return topic;
}

GroupMemory GroupMemory::for_phase(NodeSet& node_set, u32 home, std::span<const GroupId> groups,
                                   std::optional<Header> at) {
  GroupMemory phase = builtin_group(node_set, home, 1, at);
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

void refill(NodeBackend& backend, const FreeList& list, std::size_t used,
            std::span<const u64> returned) {
  const std::size_t cells = std::size_t{list.mask} + 1;
  if (returned.size() > cells) throw CheckpointError{"a group in it is larger than it says"};
  // An empty ring's cells are already zero, and clearing them might touch their memory needlessly.
  if (fetch_one(backend, list.counters).returned != 0)
    backend.zero(std::as_writable_bytes(std::span{list.cells, cells}));
  store<u64>(backend, list.cells, returned);
  // Start at the last lap before the tickets wrap around, whose first ticket names the first cell.
  const u32 first = ~list.mask;
  const auto count = static_cast<u32>(returned.size());
  store_one(backend, list.counters,
            FreeCounters{count, first, first + count, static_cast<u32>(used)});
}

u32 ever_used(NodeBackend& backend, const FreeList& list) {
  return list.capacity == 0 ? 0 : std::min(fetch_one(backend, list.counters).fresh, list.capacity);
}

}  // namespace ringlet::detail

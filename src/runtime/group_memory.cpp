#include "runtime/group_memory.hpp"

#include <fmt/core.h>

#include <cmath>
#include <ringlet/error.hpp>

#include "support/deadline.hpp"
#include "support/type_name.hpp"

namespace ringlet::detail {
namespace {

/// So that a few keys seldom share a bucket, and so a shard.
constexpr u32 least_buckets = 1024;
constexpr std::size_t max_subscribers = 1 << 26;

void validate(const GroupPlan& plan) {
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

void fill(NodeBackend& backend, std::span<std::byte> states, Bytes initial) {
  const auto is_zero = [](std::byte value) { return value == std::byte{0}; };
  if (states.empty() || std::all_of(initial.begin(), initial.end(), is_zero)) return;
  backend.copy(states.first(initial.size()), initial.data());
  for (std::size_t done = initial.size(); done < states.size(); done *= 2) {
    backend.copy(states.subspan(done, std::min(done, states.size() - done)), states.data());
  }
}

void add_lives(NodeBackend& backend, GroupMemory& group, const GroupPlan& plan,
               const std::string& purpose) {
  const std::size_t size = plan.type.size;
  const auto count = static_cast<u32>(plan.count);
  GroupDetails& details = group.details;
  details.lives = group.holdings.allocate<Life>(count, purpose);
  details.supervision = plan.supervision;
  details.expire_after = whole_nanoseconds(plan.expire_after);

  auto* initial = group.holdings.allocate<std::byte>(size, purpose);
  if (!plan.initial.empty()) fill(backend, {initial, size}, plan.initial.first(size));
  details.initial = initial;
  const bool differ = plan.kind == GroupKind::pool || plan.initial.size() > size;
  if (differ && plan.supervision.on_failure == OnFailure::restart) {
    details.restart_states = group.holdings.allocate<std::byte>(count * size, purpose);
    fill(backend, {details.restart_states, count * size}, plan.initial);
  }

  if (plan.kind != GroupKind::spawned) details.free = group.holdings.free_list(count, purpose);
  if (plan.kind == GroupKind::keyed) {
    details.buckets = group.holdings.allocate<Bucket>(group.positions, purpose);
    details.keys = group.holdings.allocate<std::byte>(count * plan.type.key_size, purpose);
  }
}

}  // namespace

GroupMemory GroupMemory::for_actors(NodeBackend& backend, const GroupPlan& plan,
                                    std::optional<Header> at) {
  validate(plan);
  const auto count = static_cast<u32>(plan.count);
  const bool pooled = plan.kind != GroupKind::spawned;
  const u32 positions =
      plan.kind == GroupKind::keyed ? std::max(std::bit_ceil(count), least_buckets) : count;
  const auto bits = static_cast<u32>(std::bit_width(positions - 1));
  GroupMemory group{pooled ? AddressRange::for_pool(bits, at) : AddressRange::for_group(count, at),
                    Holdings{backend}};
  group.positions = positions;
  group.details.first = group.addresses.first();
  if (pooled) {
    group.position_mask = (1U << bits) - 1;
    group.details.positions = positions;
    group.details.position_bits = bits;
    group.details.highest_number =
        number_in_pool(group.details.first) + 2 * group.details.generation_step() - 1;
    group.addresses.unused_from(group.details.highest_number + 1);
  }

  const std::string purpose =
      fmt::format("{} actors of type {}", count, demangle(plan.type.identity.name()));
  const std::size_t bytes = count * plan.type.size;
  group.states = group.holdings.allocate<std::byte>(bytes, purpose);
  if (!pooled) fill(backend, {group.states, bytes}, plan.initial);

  const Traits traits = plan.type.traits;
  if (traits.lifecycle) add_lives(backend, group, plan, purpose);
  if (traits.phases) {
    const NodeShape shape = backend.shape();
    group.details.activity = group.holdings.allocate<Activity>(shape.shards + shape.seats, purpose);
  }
  if (traits.lifecycle || traits.phases) {
    group.node_details = group.holdings.upload(std::vector{group.details}, purpose);
  }
  if (pooled) group.addresses.unused_from(numbers_per_pool);
  return group;
}

GroupMemory GroupMemory::for_topic(NodeBackend& backend, std::size_t subscribers, u32 message_size,
                                   std::optional<Header> at) {
  if (subscribers == 0 || subscribers > max_subscribers) {
    throw InvalidArgument{
        fmt::format("room for {} subscribers was asked for, and a topic has 1 to {}", subscribers,
                    max_subscribers)};
  }
  const auto parts =
      static_cast<u32>((subscribers + subscribers_per_part - 1) / subscribers_per_part);
  // Subscribers fall to the parts by chance. Twelve deviations above the mean are never reached.
  const auto room =
      static_cast<u32>(std::min<std::size_t>(subscribers, subscribers_per_part * 5 / 2));
  GroupMemory topic{AddressRange::for_group(parts, at), Holdings{backend}};
  topic.positions = parts;
  topic.subscribers = static_cast<u32>(subscribers);
  constexpr std::string_view purpose = "a topic's subscribers";
  const TopicTable table{topic.addresses.first(),
                         parts,
                         room,
                         message_size,
                         topic.holdings.allocate<u32>(parts, purpose),
                         topic.holdings.allocate<Header>(std::size_t{parts} * room, purpose)};
  topic.states = reinterpret_cast<std::byte*>(topic.holdings.upload(std::vector{table}, purpose));
  return topic;
}

GroupMemory GroupMemory::for_phase(NodeBackend& backend, std::span<const GroupId> groups,
                                   std::optional<Header> at) {
  GroupMemory phase{AddressRange::for_group(1, at), Holdings{backend}};
  phase.positions = 1;
  PhaseState state{};
  for (std::size_t i = 0; i < groups.size(); ++i) state.groups[i] = groups[i].first;
  phase.states = reinterpret_cast<std::byte*>(phase.holdings.upload(std::vector{state}, "a phase"));
  return phase;
}

void GroupMemory::settle_addresses(NodeBackend& backend) {
  if (!addresses.first().pooled()) return;
  addresses.unused_from(fetch(backend, &node_details->highest_number, 1).front() + 1);
}

}  // namespace ringlet::detail

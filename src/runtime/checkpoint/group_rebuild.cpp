#include "runtime/checkpoint/group_copy.hpp"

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

/// What one node is to have of a stored group.
struct Portion {
  Blob states{};
  Blob restart_states{};
  Blob keys{};
  Blob buckets{};
  std::vector<const StoredLife*> lives{};
  std::vector<Link> next{};  ///< For each of those.
  std::vector<u64> returned{};
  u32 used = 0;
};

Portion all_of(const StoredGroup& group) {
  Portion portion{group.states, group.restart_states, group.keys, group.buckets, {},
                  {},           group.returned,       group.used};
  for (const StoredLife& life : group.lives) {
    portion.lives.push_back(&life);
    portion.next.push_back(life.next);
  }
  return portion;
}

std::vector<Portion> deal_by_position(const StoredGroup& group, std::size_t size,
                                      const Distribution& distribution) {
  auto states = deal_out(distribution, group.states.bytes, size);
  auto restart_states = deal_out(distribution, group.restart_states.bytes, size);
  std::vector<Portion> portions;
  for (u32 node = 0; node < states.size(); ++node) {
    portions.push_back({.states = Blob::of(std::move(states[node])),
                        .restart_states = Blob::of(std::move(restart_states[node])),
                        .used = distribution.slots(node)});
  }
  for (u32 position = 0;
       position < std::min<std::size_t>(group.lives.size(), distribution.positions()); ++position) {
    Portion& portion = portions[distribution.node_of(position)];
    portion.lives.push_back(&group.lives[position]);
    portion.next.push_back(0);
  }
  if (GroupKind{group.kind} != GroupKind::pool) return portions;

  const u64 first = number_in_pool({group.first});
  const u64 step = std::bit_ceil(u64{distribution.positions()});
  const auto give = [&](u64 number) {
    const u64 position = std::min<u64>((number - first) % step, distribution.positions() - 1);
    portions[distribution.node_of(static_cast<u32>(position))].returned.push_back(number);
  };
  for (const u64 number : group.returned) give(number);
  for (u32 position = group.used; position < distribution.positions(); ++position)
    give(first + step + position);
  return portions;
}

std::vector<Portion> deal_by_bucket(const StoredGroup& group, const ActorType& type,
                                    const Distribution& distribution) {
  const std::size_t nodes = distribution.spans().size();
  std::vector<Portion> portions(nodes);
  std::vector<std::vector<std::byte>> states(nodes);
  std::vector<std::vector<std::byte>> keys(nodes);
  const auto take = [](std::vector<std::byte>& to, const Blob& array, std::size_t index,
                       std::size_t size) {
    if ((index + 1) * size > array.bytes.size())
      throw CheckpointError{"a group in it is smaller than it says"};
    to.insert(to.end(), &array.bytes[index * size], &array.bytes[index * size] + size);
  };
  std::vector<Bucket> buckets = group.buckets.values<Bucket>();
  for (u32 position = 0; position < buckets.size(); ++position) {
    const u32 node = distribution.node_of(position);
    Portion& portion = portions[node];
    Link link = buckets[position].first;
    if (link != 0) buckets[position].first = portion.used + 1;
    while (link != 0) {
      take(states[node], group.states, link - 1, type.size);
      take(keys[node], group.keys, link - 1, type.key_size);
      portion.lives.push_back(&group.lives.at(link - 1));
      link = portion.lives.back()->next;
      ++portion.used;
      portion.next.push_back(link != 0 ? portion.used + 1 : 0);
    }
  }
  // A node looks only into the buckets that are its own.
  const Bytes bucket_bytes = std::as_bytes(std::span{buckets});
  const Blob all_buckets = Blob::of({bucket_bytes.begin(), bucket_bytes.end()});
  for (u32 node = 0; node < nodes; ++node) {
    portions[node].states = Blob::of(std::move(states[node]));
    portions[node].keys = Blob::of(std::move(keys[node]));
    portions[node].buckets = all_buckets;
  }
  return portions;
}

std::vector<Portion> deal(const StoredGroup& group, const ActorType& type,
                          const Distribution& distribution) {
  if (const auto only = distribution.only()) {
    std::vector<Portion> portions(distribution.spans().size());
    portions[*only] = all_of(group);
    return portions;
  }
  return GroupKind{group.kind} == GroupKind::keyed
             ? deal_by_bucket(group, type, distribution)
             : deal_by_position(group, type.size, distribution);
}

/// There is room for `count` at `to`.
template <class T>
void put(NodeBackend& backend, T* to, std::size_t count, Bytes bytes) {
  if (bytes.size() > count * sizeof(T))
    throw CheckpointError{"a group in it is larger than it says"};
  backend.write({reinterpret_cast<std::byte*>(to), bytes.size()}, bytes.data());
}

std::vector<Life> lives_of(const Portion& portion, u32 node, MonitorDraft& monitors, u64 cut) {
  std::vector<Life> lives(portion.lives.size());
  for (std::size_t i = 0; i < lives.size(); ++i) {
    const StoredLife& stored = *portion.lives[i];
    Life& life = lives[i];
    life.address = {stored.address};
    life.stage = LifeStage{stored.stage};
    life.next = portion.next[i];
    life.monitors = monitors.add(node, stored.watchers);
    life.epoch = stored.epoch;
    life.parent = {stored.parent};
    life.last_message = on_clock(stored.last_message, cut);
    life.expiry = {stored.expiry};
  }
  return lives;
}

}  // namespace

GroupPlan plan_for(const StoredGroup& group, const ActorType& type) {
  const GroupKind kind{group.kind};
  // Whether a group has a state to restart from for each actor follows from how it was spawned.
  const bool differ = kind == GroupKind::spawned && !group.restart_states.bytes.empty();
  const bool lives = type.traits.lifecycle;
  return {kind,
          type,
          group.capacity,
          (differ ? group.restart_states : group.initial).bytes,
          lives ? live_form(group.supervision) : Supervision{},
          lives && group.expire_after != never_due ? Duration{group.expire_after} : forever};
}

u32 positions_of(const StoredGroup& group) {
  if (GroupKind{group.kind} != GroupKind::keyed) return group.capacity;
  const std::size_t buckets = group.buckets.bytes.size() / sizeof(Bucket);
  if (std::has_single_bit(buckets) && buckets <= max_pool_size) return static_cast<u32>(buckets);
  throw CheckpointError{"a keyed group in it has no proper buckets"};
}

GroupMemory rebuild(Fleet& fleet, const StoredGroup& group, const ActorType& type,
                    Distribution distribution, std::shared_ptr<AddressRange> addresses,
                    MonitorDraft& monitors, u64 cut) {
  const std::vector<Portion> portions = deal(group, type, distribution);
  std::vector<u32> living;
  living.reserve(portions.size());
  for (const Portion& portion : portions) living.push_back(portion.used);
  GroupMemory memory = GroupMemory::for_actors(
      fleet, plan_for(group, type), std::move(distribution), std::move(addresses), living);

  for (u32 node = 0; node < fleet.size(); ++node) {
    NodeBackend& backend = fleet[node].backend();
    const Portion& portion = portions[node];
    const GroupPart& part = memory.parts[node];
    const GroupDetails& details = part.details;
    if (memory.kind != GroupKind::spawned)
      store_one(backend, &part.node_details->highest_number, group.highest_number);
    if (part.slots == 0) continue;
    put(backend, part.states, part.slots * type.size, portion.states.bytes);
    if (details.lives == nullptr) continue;
    const std::vector<Life> lives = lives_of(portion, node, monitors, cut);
    put(backend, details.lives, part.slots, std::as_bytes(std::span{lives}));
    if (memory.kind == GroupKind::spawned) continue;
    refill(backend, details.free, portion.used, portion.returned);
    if (details.restart_states != nullptr)
      put(backend, details.restart_states, part.slots * type.size, portion.restart_states.bytes);
    if (memory.kind != GroupKind::keyed) continue;
    put(backend, details.buckets, details.positions, portion.buckets.bytes);
    put(backend, details.keys, part.slots * type.key_size, portion.keys.bytes);
  }
  return memory;
}

}  // namespace ringlet::detail

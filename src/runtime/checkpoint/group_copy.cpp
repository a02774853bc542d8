#include "runtime/checkpoint/group_copy.hpp"

namespace ringlet::detail {
namespace {

StoredSupervision stored_form(const Supervision& policy) {
  return {policy.on_failure,
          policy.max_restarts,
          policy.restart_window.count(),
          policy.escalate_at_limit,
          Access::id(policy.supervisor).bits,
          policy.log_failures};
}

void add_actor(StoredGroup& group, Header address, const Life& life, FromCut last_message,
               std::span<const Monitor> monitors) {
  group.actors.push_back(
      {address.bits, life.parent.bits, last_message, static_cast<u64>(life.stage)});
  // An actor that has ended has already freed its tree of monitors.
  if (life.stage == LifeStage::ended) return;
  for_each_monitor(monitors, life.monitors, [&](Link link) {
    group.monitors.push_back(
        {address.bits, monitors[link - 1].watcher.bits, monitors[link - 1].count});
  });
}

void append_element(std::vector<std::byte>& to, const Blob& array, std::size_t index,
                    std::size_t size) {
  if (array.bytes.empty()) return;
  const Bytes element = array.bytes.subspan(index * size, size);
  to.insert(to.end(), element.begin(), element.end());
}

/// Copies the occupied cells of a free list's ring, or the whole ring if they wrap around.
Blob copy_returned(NodeBackend& backend, const FreeList& list) {
  const FreeCounters counters = fetch_one(backend, list.counters);
  const u32 first = counters.taken & list.mask;
  const bool wraps = u64{first} + counters.returned > u64{list.mask} + 1;
  return wraps ? Blob::snapshot(backend, list.cells, std::size_t{list.mask} + 1)
               : Blob::snapshot(backend, list.cells + first, counters.returned);
}

}  // namespace

GroupCopy::GroupCopy(NodeSet& node_set, const Groups::Record& record)
    : state_size_(record.type->size),
      key_size_(record.type->key_size),
      distribution_(record.memory.distribution) {
  const GroupMemory& memory = record.memory;
  const GroupDetails& common = memory.parts.front().details;
  const bool pooled = memory.kind != GroupKind::spawned;
  start_.first = memory.first().bits;
  start_.positions = memory.positions();
  start_.kind = memory.kind;
  start_.capacity = memory.kind == GroupKind::keyed ? memory.capacity : memory.positions();
  if (common.lives != nullptr) {
    start_.supervision = stored_form(common.supervision);
    start_.expire_after = common.expire_after;
    start_.initial = Blob::snapshot(node_set[0].backend(), common.initial, state_size_);
  }

  for (u32 node = 0; node < node_set.size(); ++node) {
    NodeBackend& backend = node_set[node].backend();
    const GroupPart& live = memory.parts[node];
    const GroupDetails& details = live.details;
    const std::size_t used = pooled ? ever_used(backend, details.free) : live.slots;
    Part& part =
        parts_.emplace_back(Part{Blob::snapshot(backend, live.states, used * state_size_)});
    if (details.lives == nullptr || live.slots == 0) continue;
    part.lives = Blob::snapshot(backend, details.lives, used);
    if (details.restart_states != nullptr)
      part.restart_states = Blob::snapshot(backend, details.restart_states, used * state_size_);
    if (memory.kind == GroupKind::pool) part.free_cells = copy_returned(backend, details.free);
    if (memory.kind != GroupKind::keyed) continue;
    part.keys = Blob::snapshot(backend, details.keys, used * key_size_);
    if (fetch_one(backend, &live.node_details->has_spent) != 0)
      part.buckets = Blob::snapshot(backend, details.buckets, details.positions);
  }
}

Blob GroupCopy::collect(Blob Part::*array, std::size_t size) const {
  if (const auto only = distribution_->only()) return parts_[*only].*array;
  std::vector<Blob> arrays;
  for (const Part& part : parts_) arrays.push_back((part.*array).on_host());
  if (arrays[distribution_->node_of(0)].bytes.empty()) return {};
  std::vector<std::byte> whole(distribution_->positions() * size);
  distribution_->for_each_chunk([&](Home home, u32 position, u32 count) {
    arrays[home.node].copy(std::span{whole}.subspan(position * size, count * size),
                           home.slot * size);
  });
  return Blob::of(std::move(whole));
}

StoredGroup GroupCopy::read(const MonitorsOn& monitors, u64 cut) const {
  StoredGroup group = start_;
  group.placement.shift = distribution_->shift();
  for (const Home chunk : distribution_->chunks())
    group.placement.nodes.push_back(static_cast<u16>(chunk.node));
  if (group.kind == GroupKind::spawned) {
    read_spawned(group, monitors);
  } else {
    read_living(group, monitors, cut);
    group.kind == GroupKind::pool ? read_vacancies(group) : read_spent(group);
  }
  return group;
}

void GroupCopy::read_spawned(StoredGroup& group, const MonitorsOn& monitors) const {
  group.states = collect(&Part::states, state_size_);
  group.restart_states = collect(&Part::restart_states, state_size_);
  const std::vector<Life> lives = collect(&Part::lives, sizeof(Life)).values<Life>();
  const GroupId all{{group.first}, lives.size()};
  for (u32 position = 0; position < lives.size(); ++position)
    add_actor(group, all.at(position), lives[position], 0,
              monitors(distribution_->node_of(position)));
}

void GroupCopy::read_living(StoredGroup& group, const MonitorsOn& monitors, u64 cut) const {
  std::vector<std::byte> states;
  std::vector<std::byte> restart_states;
  std::vector<std::byte> keys;
  for (u32 node = 0; node < parts_.size(); ++node) {
    const Part& part = parts_[node];
    const Blob all_states = part.states.on_host();
    const Blob all_restart_states = part.restart_states.on_host();
    const Blob all_keys = part.keys.on_host();
    const std::vector<Life> lives = part.lives.values<Life>();
    for (std::size_t slot = 0; slot < lives.size(); ++slot) {
      const Life& life = lives[slot];
      if (life.stage != LifeStage::running) continue;
      add_actor(group, life.address, life,
                group.expire_after != never_due ? from_cut(life.last_message, cut) : 0,
                monitors(node));
      append_element(states, all_states, slot, state_size_);
      append_element(restart_states, all_restart_states, slot, state_size_);
      append_element(keys, all_keys, slot, key_size_);
    }
  }
  group.states = Blob::of(std::move(states));
  group.restart_states = Blob::of(std::move(restart_states));
  group.keys = Blob::of(std::move(keys));
}

void GroupCopy::read_vacancies(StoredGroup& pool) const {
  const std::vector<Life> lives = collect(&Part::lives, sizeof(Life)).values<Life>();
  std::vector<bool> free(lives.size());
  for (const Part& part : parts_) {
    for (const u64 number : part.free_cells.values<u64>()) {
      if (number != 0) free[pool.position_of(address_in_pool({pool.first}, number).bits)] = true;
    }
  }
  for (u32 position = 0; position < lives.size(); ++position) {
    if (lives[position].stage != LifeStage::running)
      add_vacancy(pool, position, lives[position].address.bits, free[position]);
  }
}

void GroupCopy::read_spent(StoredGroup& keyed) const {
  const Header first{keyed.first};
  for (const Part& part : parts_) {
    const std::vector<Bucket> buckets = part.buckets.values<Bucket>();
    for (u32 position = 0; position < buckets.size(); ++position) {
      if (buckets[position].spent == 0) continue;
      const u64 offset = buckets[position].spent * keyed.generation_step() + position;
      keyed.spent.push_back(address_in_pool(first, number_in_pool(first) + offset).bits);
    }
  }
}

void GroupCopy::release_monitors(MonitorDraft& monitors) const {
  for (u32 node = 0; node < parts_.size(); ++node) {
    for (const Life& life : parts_[node].lives.values<Life>()) {
      if (life.stage != LifeStage::ended) monitors.release(node, life.monitors);
    }
  }
}

}  // namespace ringlet::detail

#include "runtime/checkpoint/group_copy.hpp"

namespace ringlet::detail {
namespace {

StoredSupervision stored_form(const Supervision& policy) {
  return {static_cast<u8>(policy.on_failure), policy.max_restarts,
          policy.restart_window.count(),      policy.escalate_at_limit,
          Access::id(policy.supervisor).bits, policy.log_failures};
}

StoredLife stored_form(const Life& life, std::span<const Monitor> monitors, u64 cut) {
  StoredLife stored{life.address.bits, static_cast<u8>(life.stage),
                    life.next,         life.epoch,
                    life.parent.bits,  life.expiry.bits != 0 ? from_cut(life.last_message, cut) : 0,
                    life.expiry.bits,  {}};
  // An ended life's list has been given back.
  if (life.stage == LifeStage::ended) return stored;
  for (Link link = life.monitors; link != 0; link = monitors[link - 1].next)
    stored.watchers.push_back(monitors[link - 1].watcher.bits);
  return stored;
}

void append(std::vector<std::byte>& to, const Blob& array, std::size_t index, std::size_t size) {
  const Bytes element = array.bytes.subspan(index * size, size);
  to.insert(to.end(), element.begin(), element.end());
}

}  // namespace

GroupCopy::GroupCopy(Fleet& fleet, const Groups::Record& record)
    : state_size_(record.type->size),
      key_size_(record.type->key_size),
      distribution_(record.memory.distribution) {
  const GroupMemory& memory = record.memory;
  const GroupDetails& common = memory.parts.front().details;
  const bool pooled = memory.kind != GroupKind::spawned;
  start_.first = memory.first().bits;
  start_.kind = static_cast<u8>(memory.kind);
  start_.capacity = memory.kind == GroupKind::keyed ? memory.capacity : memory.positions();
  if (common.lives != nullptr) {
    start_.supervision = stored_form(common.supervision);
    start_.expire_after = common.expire_after;
    start_.initial = Blob::snapshot(fleet[gateway].backend(), common.initial, state_size_);
  }
  if (pooled) start_.highest_number = memory.highest_number(fleet);

  for (u32 node = 0; node < fleet.size(); ++node) {
    NodeBackend& backend = fleet[node].backend();
    const GroupPart& live = memory.parts[node];
    const GroupDetails& details = live.details;
    const std::size_t used = pooled ? ever_used(backend, details.free) : live.slots;
    Part& part =
        parts_.emplace_back(Part{Blob::snapshot(backend, live.states, used * state_size_)});
    if (details.lives == nullptr || live.slots == 0) continue;
    part.lives = Blob::snapshot(backend, details.lives, used);
    if (details.restart_states != nullptr)
      part.restart_states = Blob::snapshot(backend, details.restart_states, used * state_size_);
    if (pooled)
      part.free_cells =
          Blob::snapshot(backend, details.free.cells, std::size_t{details.free.mask} + 1);
    if (memory.kind != GroupKind::keyed) continue;
    part.buckets = Blob::snapshot(backend, details.buckets, details.positions);
    part.keys = Blob::snapshot(backend, details.keys, used * key_size_);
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

StoredGroup GroupCopy::read(const std::function<std::span<const Monitor>(u32)>& monitors,
                            u64 cut) const {
  StoredGroup group = start_;
  std::vector<std::vector<StoredLife>> lives(parts_.size());
  for (u32 node = 0; node < parts_.size(); ++node) {
    for (const Life& life : parts_[node].lives.values<Life>())
      lives[node].push_back(stored_form(life, monitors(node), cut));
    for (const u64 cell : parts_[node].free_cells.values<u64>()) {
      if (cell != 0) group.returned.push_back(cell);
    }
  }

  const auto only = distribution_->only();
  if (!only && GroupKind{group.kind} == GroupKind::keyed) {
    merge_keyed(group, lives);
  } else {
    group.states = collect(&Part::states, state_size_);
    group.restart_states = collect(&Part::restart_states, state_size_);
    distribution_->for_each_chunk([&](Home home, u32 /*position*/, u32 count) {
      std::vector<StoredLife>& own = lives[home.node];
      const std::size_t end =
          only ? own.size() : std::min<std::size_t>(home.slot + count, own.size());
      for (std::size_t slot = home.slot; slot < end; ++slot)
        group.lives.push_back(std::move(own[slot]));
    });
    if (only) {
      group.buckets = parts_[*only].buckets;
      group.keys = parts_[*only].keys;
    }
  }
  group.used = static_cast<u32>(group.states.bytes.size() / state_size_);
  return group;
}

// The living get new slots, bucket by bucket.
void GroupCopy::merge_keyed(StoredGroup& group, std::vector<std::vector<StoredLife>>& lives) const {
  std::vector<Part> parts;
  for (const Part& part : parts_) {
    Part& copy = parts.emplace_back();
    for (Blob Part::*array : {&Part::states, &Part::buckets, &Part::keys})
      copy.*array = (part.*array).on_host();
  }
  std::vector<std::byte> states;
  std::vector<std::byte> keys;
  std::vector<std::byte> buckets;
  for (u32 position = 0; position < distribution_->positions(); ++position) {
    const u32 node = distribution_->node_of(position);
    Bucket bucket{};
    parts[node].buckets.copy({writable_bytes_of(bucket), sizeof bucket}, position * sizeof bucket);
    Link link = bucket.first;
    if (link != 0) bucket.first = static_cast<Link>(group.lives.size() + 1);
    buckets.insert(buckets.end(), bytes_of(bucket), bytes_of(bucket) + sizeof bucket);
    while (link != 0) {
      append(states, parts[node].states, link - 1, state_size_);
      append(keys, parts[node].keys, link - 1, key_size_);
      StoredLife& life = group.lives.emplace_back(std::move(lives[node][link - 1]));
      link = life.next;
      if (link != 0) life.next = static_cast<Link>(group.lives.size() + 1);
    }
  }
  group.states = Blob::of(std::move(states));
  group.keys = Blob::of(std::move(keys));
  group.buckets = Blob::of(std::move(buckets));
  group.returned.clear();
}

void GroupCopy::release_monitors(MonitorDraft& monitors) const {
  for (u32 node = 0; node < parts_.size(); ++node) {
    for (const Life& life : parts_[node].lives.values<Life>()) {
      if (life.stage != LifeStage::ended) monitors.release(node, life.monitors);
    }
  }
}

}  // namespace ringlet::detail

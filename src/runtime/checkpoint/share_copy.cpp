#include "runtime/checkpoint/share_copy.hpp"

#include "runtime/checkpoint/tables.hpp"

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

/// Copies the occupied cells of a free list's ring, or the whole ring if they wrap around.
Blob copy_returned(NodeBackend& backend, const FreeList& list, const FreeCounters& counters) {
  const u32 first = counters.taken & list.mask;
  const bool wraps = u64{first} + counters.returned > u64{list.mask} + 1;
  return wraps ? Blob::snapshot(backend, list.cells, std::size_t{list.mask} + 1)
               : Blob::snapshot(backend, list.cells + first, counters.returned);
}

Blob elements_in(const Blob& array, std::span<const u32> slots, std::size_t size) {
  if (array.bytes.empty()) return {};
  const Blob all = array.on_host();
  std::vector<std::byte> chosen(slots.size() * size);
  for (std::size_t i = 0; i < slots.size(); ++i)
    all.copy(std::span{chosen}.subspan(i * size, size), slots[i] * size);
  return Blob::of(std::move(chosen));
}

}  // namespace

ShareLocation ShareLocation::of(const Groups::Record& record, u32 node) {
  const GroupPart& part = record.memory.parts[node];
  return {node,        part.slots,        record.type->size, record.type->key_size,
          part.states, part.node_details, part.details};
}

StoredGroup outline_group(NodeSet& node_set, const Groups::Record& record) {
  const GroupMemory& memory = record.memory;
  StoredGroup group;
  group.first = memory.first().bits;
  group.positions = memory.positions();
  group.kind = memory.kind;
  group.placement = memory.distribution->list();
  group.capacity = memory.kind == GroupKind::keyed ? memory.capacity : memory.positions();
  if (const GroupDetails& common = memory.parts.front().details; common.lives != nullptr) {
    group.supervision = stored_form(common.supervision);
    group.expire_after = common.expire_after;
    group.initial = Blob::of(fetch(node_set[0].backend(), common.initial, record.type->size));
  }
  return group;
}

ShareCopy::ShareCopy(NodeBackend& backend, GroupKind kind, const ShareLocation& location,
                     Keeping keeping)
    : location_(location) {
  const auto keep = [&](const auto* values, std::size_t count) {
    const Bytes bytes = std::as_bytes(std::span{values, count});
    return keeping == Keeping::snapshot ? Blob::snapshot(backend, bytes)
                                        : Blob{bytes, nullptr, &backend};
  };
  const GroupDetails& details = location.details;
  const std::size_t used =
      kind != GroupKind::spawned ? ever_used(backend, details.free) : location.slots;
  states_ = keep(location.states, used * location.state_size);
  if (details.lives == nullptr) return;
  lives_ = keep(details.lives, used);
  if (details.restart_states != nullptr)
    restart_states_ = keep(details.restart_states, used * location.state_size);
  if (kind == GroupKind::pool) {
    free_cells_ = copy_returned(backend, details.free, fetch_one(backend, details.free.counters));
  }
  if (kind != GroupKind::keyed) return;
  keys_ = keep(details.keys, used * location.key_size);
  if (fetch_one(backend, &location.node_details->has_spent) != 0)
    buckets_ = keep(details.buckets, details.positions);
}

void ShareCopy::add_actor(StoredShare& share, Header address, const Life& life,
                          FromCut last_message, std::span<const Monitor> monitors) {
  share.actors.push_back(
      {address.bits, life.parent.bits, last_message, static_cast<u64>(life.stage)});
  // An actor that has ended has already freed its tree of monitors.
  if (life.stage == LifeStage::ended || life.monitors == 0) return;
  monitor_roots_.push_back(life.monitors);
  for_each_monitor(monitors, life.monitors, [&](Link link) {
    share.monitors.push_back(
        {address.bits, monitors[link - 1].watcher.bits, monitors[link - 1].count});
  });
}

StoredShare ShareCopy::read(const GroupOutline& group, std::span<const Monitor> monitors, u64 cut) {
  StoredShare share;
  share.states = states_;
  share.restart_states = restart_states_;
  share.keys = keys_;
  monitor_roots_.clear();
  const std::vector<Life> lives = lives_.values<Life>();
  if (group.kind == GroupKind::spawned) {
    if (auto life = lives.begin(); !lives.empty()) {
      group.for_each_range(node(), [&](u32 first, u32 count) {
        for (u32 i = 0; i < count; ++i)
          add_actor(share, GroupId{{group.first}}.at(first + i), *life++, 0, monitors);
      });
    }
    return share;
  }
  std::vector<u32>& slots = share.slots.emplace();
  for (u32 slot = 0; slot < lives.size(); ++slot) {
    const Life& life = lives[slot];
    if (life.stage != LifeStage::running) continue;
    add_actor(share, life.address, life,
              group.expire_after != never_due ? from_cut(life.last_message, cut) : 0, monitors);
    slots.push_back(slot);
  }
  group.kind == GroupKind::pool ? read_vacancies(group, lives, share) : read_spent(group, share);
  return share;
}

StoredShare ShareCopy::read_for_file(const GroupOutline& group, std::span<const Monitor> monitors,
                                     u64 cut) {
  StoredShare share = read(group, monitors, cut);
  std::erase_if(share.monitors,
                [](const StoredMonitor& each) { return Header{each.watcher}.signal(); });
  if (const auto slots = std::exchange(share.slots, {})) {
    share.states = elements_in(share.states, *slots, location_.state_size);
    share.restart_states = elements_in(share.restart_states, *slots, location_.state_size);
    share.keys = elements_in(share.keys, *slots, location_.key_size);
  }
  return share;
}

void ShareCopy::read_vacancies(const GroupOutline& pool, std::span<const Life> lives,
                               StoredShare& share) const {
  std::vector<bool> free(pool.positions);
  for (const u64 number : free_cells_.values<u64>()) {
    if (number != 0) free[pool.position_of(address_in_pool({pool.first}, number).bits)] = true;
  }
  auto life = lives.begin();
  pool.for_each_range(node(), [&](u32 first, u32 count) {
    for (u32 position = first; position < first + count && life != lives.end();
         ++position, ++life) {
      if (life->stage != LifeStage::running)
        add_vacancy(pool, share, position, life->address.bits, free[position]);
    }
  });
}

void ShareCopy::read_spent(const GroupOutline& keyed, StoredShare& share) const {
  const Header first{keyed.first};
  const std::vector<Bucket> buckets = buckets_.values<Bucket>();
  for (u32 position = 0; position < buckets.size(); ++position) {
    if (buckets[position].spent == 0) continue;
    const u64 offset = buckets[position].spent * keyed.generation_step() + position;
    share.spent.push_back(address_in_pool(first, number_in_pool(first) + offset).bits);
  }
}

}  // namespace ringlet::detail

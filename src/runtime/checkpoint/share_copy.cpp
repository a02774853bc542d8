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

Blob elements_in(const Blob& array, std::span<const u32> slots, std::size_t size) {
  if (array.bytes.empty()) return {};
  const Blob all = array.on_host();
  std::vector<std::byte> chosen(slots.size() * size);
  for (std::size_t i = 0; i < slots.size(); ++i)
    all.copy(std::span{chosen}.subspan(i * size, size), slots[i] * size);
  return Blob::of(std::move(chosen));
}

}  // namespace

ShareLocation ShareLocation::of(const Groups::Record& record, const NodeMemory& node) {
  const u32 number = node.node().links.self;
  const GroupPart& part = record.memory.parts[number];
  return {number,
          part.slots,
          record.type->size,
          record.type->key_size,
          part.states,
          part.node_details,
          part.details,
          node.node().heap,
          event_bytes_of(*record.type)};
}

HeapSource HeapSnapshots::of(NodeBackend& backend, const ShareLocation& location,
                             const ContainerLayout& layout) {
  if (!layout.has_containers() && location.event_bytes == 0) return {};
  const auto [found, fresh] = taken_.try_emplace(&backend);
  if (fresh) found->second = HeapSource::snapshot(backend, location.heap);
  return found->second;
}

StoredGroup outline_group(NodeSet& node_set, const Groups::Record& record) {
  const GroupMemory& memory = record.memory;
  StoredGroup group;
  group.first = memory.first().bits;
  group.positions = memory.positions();
  group.kind = memory.kind;
  group.placement = memory.distribution->list();
  group.capacity = memory.kind == GroupKind::keyed ? memory.capacity : memory.positions();
  group.grows = memory.grows;
  group.seed = memory.seed;
  group.ordinal = memory.ordinal;
  const GroupDetails& common = memory.parts.front().details;
  NodeBackend& backend = node_set[0].backend();
  if (record.type->traits.constants)
    group.constants = Blob::of(fetch(backend, common.constants, record.type->constants.size));
  if (record.type->traits.lifecycle) {
    group.supervision = stored_form(common.supervision);
    group.expire_after = common.expire_after;
    FlatStates initial =
        flatten(memory.containers, fetch(backend, common.initial, record.type->size),
                HeapSource::in_place(backend, node_set[0].node().heap));
    group.initial = Blob::of(std::move(initial.states));
    group.initial_contents = Blob::of(std::move(initial.contents));
  }
  return group;
}

ShareCopy::ShareCopy(NodeBackend& backend, GroupKind kind, const ShareLocation& location,
                     Keeping keeping, ContainerLayout layout, HeapSource heap)
    : location_(location), layout_(std::move(layout)), heap_(std::move(heap)) {
  const auto keep = [&](const auto* values, std::size_t count) {
    const Bytes bytes = std::as_bytes(std::span{values, count});
    return keeping == Keeping::snapshot ? Blob::snapshot(backend, bytes)
                                        : Blob{bytes, nullptr, &backend};
  };
  const GroupDetails& details = location.details;
  const std::size_t used =
      kind != GroupKind::spawned ? ever_used(backend, details.free) : location.slots;
  states_ = keep(location.states, used * location.state_size);
  if (location.event_bytes != 0) event_queues_ = keep(details.event_queues, used);
  if (details.lives == nullptr) return;
  lives_ = keep(details.lives, used);
  if (details.restart_states != nullptr)
    restart_states_ = keep(details.restart_states, used * location.state_size);
  if (kind == GroupKind::pool) {
    free_cells_ = Blob::snapshot(backend, details.free.cells,
                                 fetch_one(backend, details.free.counters).returned());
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
  share.event_queues = event_queues_;
  add_actors(group, monitors, cut, share);
  if (uses_heap()) compact(share);
  return share;
}

void ShareCopy::add_actors(const GroupOutline& group, std::span<const Monitor> monitors, u64 cut,
                           StoredShare& share) {
  monitor_roots_.clear();
  const std::vector<Life> lives = lives_.values<Life>();
  if (group.kind == GroupKind::spawned) {
    if (auto life = lives.begin(); !lives.empty()) {
      group.for_each_range(node(), [&](u32 first, u32 count) {
        for (u32 i = 0; i < count; ++i)
          add_actor(share, GroupId{{group.first}}.at(first + i), *life++, 0, monitors);
      });
    }
    return;
  }
  std::vector<u32>& slots = share.slots.emplace();
  for (u32 slot = 0; slot < lives.size(); ++slot) {
    const Life& life = lives[slot];
    if (life.stage == LifeStage::ended || life.address.bits == 0) continue;
    add_actor(share, life.address, life,
              group.expire_after != never_due ? from_cut(life.last_message, cut) : 0, monitors);
    slots.push_back(slot);
  }
  group.kind == GroupKind::pool ? read_vacancies(group, lives, share) : read_spent(group, share);
}

StoredShare ShareCopy::read_for_file(const GroupOutline& group, std::span<const Monitor> monitors,
                                     u64 cut) {
  StoredShare share = read(group, monitors, cut);
  std::erase_if(share.monitors,
                [](const StoredMonitor& each) { return Header{each.watcher}.signal(); });
  if (!uses_heap()) compact(share);
  return share;
}

void ShareCopy::compact(StoredShare& share) const {
  if (const auto slots = std::exchange(share.slots, {})) {
    share.states = elements_in(share.states, *slots, location_.state_size);
    share.restart_states = elements_in(share.restart_states, *slots, location_.state_size);
    share.keys = elements_in(share.keys, *slots, location_.key_size);
    share.event_queues = elements_in(share.event_queues, *slots, sizeof(EventQueue));
  }
  const auto make_flat = [&](const ContainerLayout& layout, Blob& states, Blob& contents) {
    FlatStates flat = flatten(layout, states.values<std::byte>(), heap_);
    states = Blob::of(std::move(flat.states));
    contents = Blob::of(std::move(flat.contents));
  };
  if (location_.event_bytes != 0)
    make_flat(event_queue_layout(location_.event_bytes), share.event_queues, share.events);
  if (!layout_.has_containers()) return;
  make_flat(layout_, share.states, share.contents);
  make_flat(layout_, share.restart_states, share.restart_contents);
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

#include "runtime/metrics/occupancy.hpp"

#include <ringlet/detail/node/topic_table.hpp>

#include "runtime/metrics/peeking.hpp"

namespace ringlet::detail {
namespace {

/// Counters that are read at different moments may not add up.
u64 less_by(u64 amount, u64 taken) { return amount - std::min(amount, taken); }

FreeCounters counters_of(NodeBackend& backend, const FreeList& list) {
  return list.capacity != 0 ? peek_all(backend, list.counters, 1).front() : FreeCounters{};
}

u64 taken_from(NodeBackend& backend, const FreeList& list) {
  const FreeCounters counters = counters_of(backend, list);
  return less_by(list.used_among(counters.fresh, counters.backing.items), counters.returned());
}

u64 heap_bytes_in_use(NodeBackend& backend, const Heap& heap, u64 size) {
  const std::vector<u64> counts =
      peek_each<FreeBlocks>(backend, &heap.free_blocks->count, Heap::places_for(heap.shards));
  u64 free = 0;
  for (u32 size_class = Heap::first_class; size_class < Heap::end_class; ++size_class) {
    for (u32 shard = 0; shard < (size_class < Heap::first_shared_class ? heap.shards : 1);
         ++shard) {
      const auto count = static_cast<std::int64_t>(counts[Heap::place_of(size_class, shard)]);
      free += static_cast<u64>(std::max<std::int64_t>(count, 0)) << size_class;
    }
  }
  return less_by(std::min(peek_all(backend, &heap.counters->used, 1).front(), size), free);
}

}  // namespace

u64 living_in(NodeBackend& backend, const GroupPart& part) {
  return less_by(taken_from(backend, part.details.free),
                 peek_all(backend, &part.node_details->retired, 1).front());
}

void read_occupancy(const NodeMemory& memory, const Groups& groups, NodeMetrics& metrics) {
  NodeBackend& backend = memory.backend();
  const Node& node = memory.node();
  metrics.heap_bytes = backend.grow(node.heap.growth, 0) * Heap::item_bytes;
  metrics.heap_used_bytes = heap_bytes_in_use(backend, node.heap, metrics.heap_bytes);
  metrics.monitors = taken_from(backend, node.monitors.free);
  const FreeCounters timers = counters_of(backend, node.timers.free);
  const std::int64_t own_timers =
      node.timers.free.used_among(timers.fresh, timers.backing.items) + memory.timers_gained();
  metrics.timers = less_by(static_cast<u64>(own_timers), timers.returned());
  for (const auto& [id, record] : groups.records()) {
    const auto* table =
        reinterpret_cast<const TopicTable*>(record.memory.parts[node.links.self].states);
    if (record.entries.front().type == topic_type && table != nullptr)
      metrics.subscribers += peek_all(backend, &table->subscribers, 1).front();
  }
}

}  // namespace ringlet::detail

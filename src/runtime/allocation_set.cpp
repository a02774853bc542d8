#include "runtime/allocation_set.hpp"

#include <fmt/format.h>

#include <ringlet/error.hpp>

namespace ringlet::detail {
namespace {

constinit std::mutex growths_mutex;

}  // namespace

GrowingArrays AllocationSet::growing(GrowthPlan plan) {
  const std::vector<u64> all_bits = plan.item_bits;
  std::erase(plan.item_bits, 0);
  GrowingArrays made{{}, nullptr, plan.most};
  if (plan.first < plan.most) {
    made = backend_->allocate_growing(plan);
    memory_.push_back(made.owner);
    const std::lock_guard lock{growths_mutex};
    growths_.emplace_back(made.growth, plan);
  } else {
    for (const u64 bits : plan.item_bits)
      made.arrays.push_back(allocate<std::byte>(array_bytes(plan.most, bits), plan.purpose));
  }
  for (std::size_t i = 0; i < all_bits.size(); ++i) {
    if (all_bits[i] == 0)
      made.arrays.insert(made.arrays.begin() + static_cast<std::ptrdiff_t>(i), nullptr);
  }
  return made;
}

ItemTable AllocationSet::table(GrowthPlan plan, u32 cells_each) {
  plan.item_bits.push_back(u64{64} * cells_each);
  GrowingArrays made = growing(plan);
  const std::vector counters{FreeCounters::of(0, 0, std::min(plan.first, plan.most))};
  const FreeList free{reinterpret_cast<u64*>(made.arrays.back()), upload(counters, plan.purpose),
                      made.growth, made.most};
  return {free, std::move(made.arrays)};
}

void AllocationSet::adopt(const AllocationSet& other) {
  memory_.insert(memory_.end(), other.memory_.begin(), other.memory_.end());
  add(bytes_, other.bytes_);
  const std::lock_guard lock{growths_mutex};
  growths_.insert(growths_.end(), other.growths_.begin(), other.growths_.end());
}

std::size_t AllocationSet::bytes() const {
  std::unique_lock lock{growths_mutex};
  const auto growths = growths_;
  lock.unlock();
  std::size_t bytes = observe(bytes_);
  for (const auto& [growth, plan] : growths)
    bytes += plan.bytes_for(backend_->mapped_items(growth));
  return bytes;
}

u32 items_with_memory(NodeBackend& backend, const FreeList& list) {
  return list.growth != nullptr ? backend.grow(list.growth, 0) : list.capacity;
}

void provide_items(NodeBackend& backend, const FreeList& list, std::size_t items,
                   std::string_view what) {
  const u32 has = list.growth != nullptr ? backend.grow(list.growth, items) : list.capacity;
  if (has < items) throw OutOfMemory{fmt::format("a node has room for only {} {}", has, what)};
  if (list.growth != nullptr) store_one(backend, &list.counters->backing.items, has);
}

void refill(NodeBackend& backend, const FreeList& list, std::size_t used,
            std::span<const u64> returned) {
  const u32 before = fetch_one(backend, list.counters).returned();
  backend.zero(std::as_writable_bytes(std::span{list.cells, before}));
  store<u64>(backend, list.cells, returned);
  store_one(backend, list.counters,
            FreeCounters::of(static_cast<u32>(returned.size()), static_cast<u32>(used),
                             items_with_memory(backend, list)));
}

u32 ever_used(NodeBackend& backend, const FreeList& list) {
  if (list.capacity == 0) return 0;
  const FreeCounters counters = fetch_one(backend, list.counters);
  return list.used_among(counters.fresh, counters.backing.items);
}

}  // namespace ringlet::detail

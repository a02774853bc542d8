#include "backend/growing_arrays.hpp"

#include <algorithm>
#include <numeric>
#include <ringlet/error.hpp>

#include "support/log.hpp"

namespace ringlet::detail {
namespace {

/// A request doubles the arrays, but adds no more than this, so that they leave others some room.
constexpr u64 most_step_bytes = u64{1} << 30;
/// Once a step of this size fails, the memory counts as used up.
constexpr u64 least_step_bytes = u64{2} << 20;
/// About how much a worker clears at a time.
constexpr u64 clearing_bytes = u64{32} << 10;

u64 items_in(const GrowthPlan& plan, u64 bytes) {
  const u64 bits = std::accumulate(plan.item_bits.begin(), plan.item_bits.end(), u64{0});
  return std::max<u64>(bytes * 8 / bits, 1);
}

}  // namespace

std::size_t GrowthPlan::bytes_for(u32 items) const {
  std::size_t bytes = 0;
  for (const u64 bits : item_bits) bytes += array_bytes(items, bits);
  return bytes;
}

ArrayGrower::ArrayGrower(GrowthPlan plan, std::size_t memory_bytes, Growth& growth,
                         const Reserve& reserve)
    : plan_(std::move(plan)), growth_(growth) {
  plan_.most =
      static_cast<u32>(std::clamp<u64>(items_in(plan_, memory_bytes), plan_.first, plan_.most));
  growth_ = {};
  growth_.grower = this;
  growth_.serve = [](Growth& own) { of(own).serve(); };
  if (plan_.item_bits.size() > Growth::most_arrays) throw Error{"a table has too many arrays"};
  for (const u64 bits : plan_.item_bits) {
    ranges_.push_back(reserve(array_bytes(plan_.most, bits)));
    growth_.arrays[growth_.array_count++] = {reinterpret_cast<u64>(ranges_.back()->data()), bits};
  }
  if (plan_.clears && !ranges_.front()->starts_cleared())
    growth_.chunk = static_cast<u32>(items_in(plan_, clearing_bytes));
  extend_to(plan_.first);
  for (std::size_t i = 0; i < ranges_.size(); ++i)
    ranges_[i]->clear({ranges_[i]->data(), array_bytes(plan_.first, plan_.item_bits[i])});
  growth_.items = plan_.first;
}

GrowingArrays ArrayGrower::arrays(const std::shared_ptr<void>& owner) const {
  GrowingArrays made{{}, &growth_, plan_.most, {owner, ranges_.front()->data()}};
  for (const auto& range : ranges_) made.arrays.push_back(range->data());
  return made;
}

void ArrayGrower::extend_to(u32 items) {
  for (std::size_t i = 0; i < ranges_.size(); ++i)
    ranges_[i]->extend_to(array_bytes(items, plan_.item_bits[i]), plan_.purpose);
  publish(growth_.mapped, items);
  if (growth_.chunk == 0) publish(growth_.items, items);
}

u32 ArrayGrower::map_towards(u64 items) {
  const std::lock_guard lock{mutex_};
  items = std::min<u64>(items, plan_.most);
  for (u64 step = items; observe(growth_.mapped) < items;) {
    step = std::min(step, items - observe(growth_.mapped));
    try {
      extend_to(static_cast<u32>(observe(growth_.mapped) + step));
    } catch (const OutOfMemory&) {
      if (step <= items_in(plan_, least_step_bytes)) break;
      step /= 2;
    }
  }
  return observe(growth_.mapped);
}

u32 ArrayGrower::grow_to(u64 items) {
  if (items <= observe(growth_.items)) return observe(growth_.items);
  const u32 mapped = map_towards(items);
  if (const u32 ready = observe(growth_.items); ready < mapped) {
    for (std::size_t i = 0; i < ranges_.size(); ++i) {
      const u64 bits = plan_.item_bits[i];
      ranges_[i]->clear(std::span{ranges_[i]->data(), array_bytes(mapped, bits)}.subspan(
          array_bytes(ready, bits)));
    }
    publish(growth_.items, mapped);
  }
  return mapped;
}

void ArrayGrower::serve() noexcept {
  const u32 reached = take_cell(growth_.reached);
  const u32 mapped = observe(growth_.mapped);
  if (reached < mapped - mapped / 4) return;
  try {
    if (map_towards(mapped + std::min<u64>(mapped, items_in(plan_, most_step_bytes))) != mapped)
      return;
  } catch (const std::exception& error) {
    log().warn("the memory for {} cannot grow: {}", plan_.purpose, error.what());
  }
  publish(growth_.refused, mapped);
}

}  // namespace ringlet::detail

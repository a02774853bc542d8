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

u64 items_in(const GrowthPlan& plan, u64 bytes) {
  const u64 bits = std::accumulate(plan.item_bits.begin(), plan.item_bits.end(), u64{0});
  return std::max<u64>(bytes * 8 / bits, 1);
}

}  // namespace

std::size_t GrowthPlan::bytes_for(u32 items) const {
  std::size_t bytes = 0;
  for (const u64 bits : item_bits) bytes += bytes_for(items, bits);
  return bytes;
}

ArrayGrower::ArrayGrower(GrowthPlan plan, std::size_t memory_bytes, Growth& growth,
                         const Reserve& reserve)
    : plan_(std::move(plan)), growth_(growth) {
  plan_.most =
      static_cast<u32>(std::clamp<u64>(items_in(plan_, memory_bytes), plan_.first, plan_.most));
  growth_ = {0, 0, 0, this, [](Growth& own) { of(own).serve(); }};
  for (const u64 bits : plan_.item_bits)
    ranges_.push_back(reserve(GrowthPlan::bytes_for(plan_.most, bits)));
  extend_to(plan_.first, true);
}

GrowingArrays ArrayGrower::arrays(const std::shared_ptr<void>& owner) const {
  GrowingArrays made{{}, &growth_, plan_.most, {owner, ranges_.front()->data()}};
  for (const auto& range : ranges_) made.arrays.push_back(range->data());
  return made;
}

void ArrayGrower::extend_to(u32 items, bool clear) {
  for (std::size_t i = 0; i < ranges_.size(); ++i)
    ranges_[i]->extend_to(GrowthPlan::bytes_for(items, plan_.item_bits[i]), clear, plan_.purpose);
  publish<Scope::system>(growth_.items, items);
}

u32 ArrayGrower::grow_to(u64 items) {
  const std::lock_guard lock{mutex_};
  items = std::min<u64>(items, plan_.most);
  for (u64 step = items; observe(growth_.items) < items;) {
    step = std::min(step, items - observe(growth_.items));
    try {
      extend_to(static_cast<u32>(observe(growth_.items) + step), plan_.clears);
    } catch (const OutOfMemory&) {
      if (step <= items_in(plan_, least_step_bytes)) break;
      step /= 2;
    }
  }
  return observe(growth_.items);
}

void ArrayGrower::serve() noexcept {
  const u32 items = take_cell(growth_.outgrown);
  if (items != observe(growth_.items)) return;
  try {
    if (grow_to(items + std::min<u64>(items, items_in(plan_, most_step_bytes))) != items) return;
  } catch (const std::exception& error) {
    log().warn("the memory for {} cannot grow: {}", plan_.purpose, error.what());
  }
  publish(growth_.refused, items);
}

}  // namespace ringlet::detail

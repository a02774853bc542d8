#include "toolkit/graph/ordering.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/overlap.hpp"

namespace ringlet::detail {
namespace {

bool any_overlap(const std::vector<gpu::Region>& some, const std::vector<gpu::Region>& others) {
  for (const gpu::Region one : some) {
    for (const gpu::Region other : others) {
      if (overlap(one.bytes(), other.bytes())) return true;
    }
  }
  return false;
}

bool conflict(const Ordering::Plan& a, const Ordering::Plan& b) {
  return any_overlap(a.writes, b.writes) || any_overlap(a.writes, b.reads) ||
         any_overlap(a.reads, b.writes);
}

}  // namespace

Ordering::Plan Ordering::plan(const gpu::StepOptions& options) const {
  if (steps_.size() == gpu::Graph::max_steps) {
    throw InvalidArgument{
        fmt::format("a graph is built of at most {} steps", gpu::Graph::max_steps)};
  }
  std::bitset<gpu::Graph::max_steps> named;
  for (const gpu::Step step : options.after) {
    if (step == gpu::graph_start) continue;
    if (step.index >= steps_.size()) {
      throw InvalidArgument{fmt::format("there is no step {} to come after: the graph has {} steps",
                                        step.index, steps_.size())};
    }
    named.set(step.index);
  }

  Plan next{{}, {}, options.reads, options.writes, options.reads.empty() && options.writes.empty()};
  // From the newest back, so that a step's ancestors are known before they are looked at.
  for (auto index = static_cast<std::uint32_t>(steps_.size()); index-- != 0;) {
    if (next.ancestors[index]) continue;
    const bool might_conflict =
        options.after.empty() && (next.touches_anything || steps_[index].touches_anything);
    if (!named[index] && !might_conflict && !conflict(next, steps_[index])) continue;
    next.after.push_back({index});
    next.ancestors |= steps_[index].ancestors;
    next.ancestors.set(index);
  }
  std::reverse(next.after.begin(), next.after.end());
  return next;
}

}  // namespace ringlet::detail

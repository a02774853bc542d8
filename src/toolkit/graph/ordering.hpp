#pragma once

#include <bitset>
#include <deque>
#include <ringlet/gpu/graph.hpp>
#include <vector>

namespace ringlet::detail {

/// Works out what each new step of a graph must come after. It gives no dependency that the others
/// imply.
class Ordering {
 public:
  struct Plan {
    std::vector<gpu::Step> after;
    std::bitset<gpu::Graph::max_steps> ancestors;
    std::vector<gpu::Region> reads;
    std::vector<gpu::Region> writes;
    bool touches_anything;
  };

  /// Returns the dependencies of the next step, without adding it. Throws InvalidArgument.
  Plan plan(const gpu::StepOptions& options) const;
  void add(Plan plan) { steps_.push_back(std::move(plan)); }

 private:
  std::deque<Plan> steps_;
};

}  // namespace ringlet::detail

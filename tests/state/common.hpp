#pragma once

#include <ringlet/ringlet.hpp>

#include "support/backends.hpp"
#include "support/scratch.hpp"

namespace test {

using namespace ringlet;

/// The sum of one metric over all nodes, once the system is idle.
inline std::uint64_t total(System& system, std::uint64_t NodeMetrics::*metric) {
  system.wait_idle();
  std::uint64_t sum = 0;
  for (const NodeMetrics& node : system.metrics().nodes) sum += node.*metric;
  return sum;
}

inline std::uint64_t heap_in_use(System& system) {
  return total(system, &NodeMetrics::heap_used_bytes);
}

}  // namespace test

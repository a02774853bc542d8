#pragma once

#include <string>

#include "graph.hpp"

namespace shortest_paths {

struct Search {
  std::vector<double> distances;
  std::uint32_t rounds;
  double seconds;
  std::string device;
};

/// Finds each vertex's distance from `source`, with an actor for each. Throws for a dead letter.
Search search(const Graph& graph, std::uint32_t source);

}  // namespace shortest_paths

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

/// How far each round's horizon lies beyond the nearest vertex that waits.
double reach_for(const Graph& graph);

/// Finds each vertex's distance from `source`, with an actor for each. Throws for a dead letter.
Search search(const Graph& graph, std::uint32_t source, double reach);

}  // namespace shortest_paths

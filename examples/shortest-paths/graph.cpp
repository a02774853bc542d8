#include "graph.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <queue>
#include <random>

namespace shortest_paths {
namespace {

double random_weight(std::mt19937_64& random) { return std::uniform_real_distribution{}(random); }

/// The graph of links whose ends are already places in `ids`.
Graph assemble(const std::vector<Link>& links, std::vector<std::uint64_t> ids, bool undirected) {
  const auto for_each_edge = [&](auto visit) {
    for (const Link& link : links) {
      visit(link.from, link.to, link.weight);
      if (undirected) visit(link.to, link.from, link.weight);
    }
  };
  Graph graph;
  graph.ids = std::move(ids);
  // A counting sort: each entry starts at the end of its vertex's edges, and falls to their start.
  auto& first = graph.first_edge;
  first.resize(graph.ids.size() + 1);
  for_each_edge([&](std::uint64_t from, std::uint64_t, double) { ++first[from]; });
  std::partial_sum(first.begin(), first.end(), first.begin());
  graph.targets.resize(first.back());
  graph.weights.resize(first.back());
  for_each_edge([&](std::uint64_t from, std::uint64_t to, double weight) {
    const std::size_t edge = --first[from];
    graph.targets[edge] = static_cast<std::uint32_t>(to);
    graph.weights[edge] = weight;
  });
  return graph;
}

std::vector<std::uint64_t> ids_below(std::uint64_t count) {
  std::vector<std::uint64_t> ids(count);
  std::iota(ids.begin(), ids.end(), std::uint64_t{0});
  return ids;
}

std::uint32_t place_of(std::uint64_t id, const std::vector<std::uint64_t>& ids) {
  return static_cast<std::uint32_t>(std::lower_bound(ids.begin(), ids.end(), id) - ids.begin());
}

}  // namespace

std::optional<std::uint32_t> Graph::vertex_of(std::uint64_t id) const {
  const std::uint32_t vertex = place_of(id, ids);
  if (vertex == size() || ids[vertex] != id) return std::nullopt;
  return vertex;
}

Graph make_graph(std::vector<Link> links, std::vector<std::uint64_t> ids, bool undirected) {
  for (const Link& link : links) {
    ids.push_back(link.from);
    ids.push_back(link.to);
  }
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  for (Link& link : links) link = {place_of(link.from, ids), place_of(link.to, ids), link.weight};
  return assemble(links, std::move(ids), undirected);
}

Graph grid_graph(std::uint32_t vertices) {
  const auto side = static_cast<std::uint64_t>(std::ceil(std::sqrt(vertices)));
  std::mt19937_64 random;
  std::vector<Link> links;
  for (std::uint64_t vertex = 0; vertex < side * side; ++vertex) {
    if (vertex % side != 0) links.push_back({vertex, vertex - 1, random_weight(random)});
    if (vertex >= side) links.push_back({vertex, vertex - side, random_weight(random)});
  }
  return assemble(links, ids_below(side * side), true);
}

/// Preferential attachment: an end of a random link is a vertex chosen in proportion to its degree.
Graph power_law_graph(std::uint32_t vertices) {
  constexpr int links_per_vertex = 3;
  std::mt19937_64 random;
  std::vector<Link> links{{0, 0, 0}};
  for (std::uint64_t vertex = 1; vertex < vertices; ++vertex) {
    const std::size_t earlier = links.size();
    for (int i = 0; i < links_per_vertex; ++i) {
      const Link other = links[random() % earlier];
      links.push_back({vertex, random() % 2 == 0 ? other.from : other.to, random_weight(random)});
    }
  }
  return assemble(links, ids_below(vertices), true);
}

std::vector<double> dijkstra(const Graph& graph, std::uint32_t source) {
  using Entry = std::pair<double, std::uint32_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> nearest;
  std::vector<double> distances(graph.size(), std::numeric_limits<double>::infinity());
  distances[source] = 0;
  for (nearest.emplace(0, source); !nearest.empty();) {
    const auto [distance, vertex] = nearest.top();
    nearest.pop();
    if (distance > distances[vertex]) continue;
    for (std::size_t edge = graph.first_edge[vertex]; edge < graph.first_edge[vertex + 1]; ++edge) {
      const std::uint32_t target = graph.targets[edge];
      if (distance + graph.weights[edge] >= distances[target]) continue;
      distances[target] = distance + graph.weights[edge];
      nearest.emplace(distances[target], target);
    }
  }
  return distances;
}

}  // namespace shortest_paths

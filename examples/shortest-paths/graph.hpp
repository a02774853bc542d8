#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace shortest_paths {

struct Link {
  std::uint64_t from;
  std::uint64_t to;
  double weight;
};

/// Vertices are numbered in the order of their ids. The edges that leave vertex `v` are those from
/// `first_edge[v]` up to `first_edge[v + 1]`.
struct Graph {
  std::vector<std::uint64_t> ids;
  std::vector<std::size_t> first_edge;
  std::vector<std::uint32_t> targets;
  std::vector<double> weights;

  std::uint32_t size() const { return static_cast<std::uint32_t>(ids.size()); }
  std::optional<std::uint32_t> vertex_of(std::uint64_t id) const;
};

/// The graph has the vertices that the links name, and those in `ids`.
Graph make_graph(std::vector<Link> links, std::vector<std::uint64_t> ids, bool undirected);

/// Undirected graphs of at least that many vertices, with random weights from a fixed seed.
Graph grid_graph(std::uint32_t vertices);
Graph power_law_graph(std::uint32_t vertices);

/// Each vertex's distance from `source`, which is infinite where there is no path.
std::vector<double> dijkstra(const Graph& graph, std::uint32_t source);

}  // namespace shortest_paths

#include "search.hpp"

#include <algorithm>
#include <chrono>
#include <ringlet/actors/shortest_paths.hpp>
#include <ringlet/ringlet.hpp>

namespace shortest_paths {
namespace {

using ringlet::actors::Edge;
using ringlet::actors::Vertex;
using ringlet::actors::Waitlist;

ringlet::Group<Vertex> spawn_vertices(ringlet::System& system, const Graph& graph,
                                      ringlet::Group<Waitlist> waitlists) {
  std::vector<Edge> edges(graph.targets.size());
  for (std::size_t i = 0; i < edges.size(); ++i) edges[i] = {graph.targets[i], graph.weights[i]};
  const ringlet::Buffer<const Edge> shared = system.replicate(edges);
  std::vector<Vertex> states;
  states.reserve(graph.size());
  for (std::uint32_t vertex = 0; vertex < graph.size(); ++vertex) {
    const std::size_t first = graph.first_edge[vertex];
    states.emplace_back(shared.slice(first, graph.first_edge[vertex + 1] - first), waitlists);
  }
  return system.spawn<Vertex>(states);
}

}  // namespace

/// A longer reach takes fewer rounds and wastes more offers, the more so where vertices have many
/// edges. The median, unlike the mean, ignores a few huge weights.
double reach_for(const Graph& graph) {
  constexpr double reach_scale = 4;
  std::vector<double> weights = graph.weights;
  std::erase(weights, 0.0);
  if (weights.empty()) return 0;
  const auto median = weights.begin() + std::ssize(weights) / 2;
  std::nth_element(weights.begin(), median, weights.end());
  const double mean_degree = static_cast<double>(graph.weights.size()) / graph.size();
  return reach_scale * *median / mean_degree;
}

Search search(const Graph& graph, std::uint32_t source, double reach) {
  ringlet::System system;
  const auto waitlists = system.spawn<Waitlist>(Waitlist::count_for(graph.size()));
  const auto vertices = spawn_vertices(system, graph, waitlists);
  const ringlet::actors::FindPaths find{vertices[source], vertices,
                                        system.phase(vertices, waitlists), reach};

  const auto start = std::chrono::steady_clock::now();
  auto rounds = system.ask(waitlists[0], find, ringlet::forever);
  // This throws if the queues ran out, when the answer might never come.
  system.wait_idle();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  if (system.dead_letters().total() != 0) throw std::runtime_error{"there were dead letters"};

  Search result{{}, rounds.get(), elapsed.count(), system.device_name()};
  for (const Vertex& vertex : system.states(vertices))
    result.distances.push_back(vertex.distance());
  return result;
}

}  // namespace shortest_paths

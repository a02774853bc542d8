// Shortest paths as actors, as a kernel for each step, and by Dijkstra's method on one core.
#include <fmt/format.h>

#include <bit>

#include "by_hand.hpp"
#include "search.hpp"
#include "studies.hpp"
#include "timing.hpp"

namespace bench {
namespace {

using shortest_paths::Graph;

/// The same near-far method as the actors'. Gives the seconds that it took.
double search_by_steps(const Graph& graph, double reach, const std::vector<double>& expected) {
  using ringlet::gpu::DeviceArray;
  using List = DeviceArray<std::uint32_t>;
  constexpr auto unreached =
      std::bit_cast<unsigned long long>(std::numeric_limits<double>::infinity());
  std::vector initial(graph.size(), unreached);
  initial[0] = 0;
  const DeviceArray<std::size_t> first_edge{graph.first_edge};
  const List targets{graph.targets};
  const DeviceArray<double> weights{graph.weights};
  const DeviceArray<unsigned long long> distances{initial};
  const List near_marks{graph.size()};
  const List far_marks{graph.size()};
  const List lists[] = {List{graph.size()}, List{graph.size()}, List{graph.size()}};
  const DeviceArray<Frontier> frontier{1};
  const Pinned<Frontier> seen{1};
  const ringlet::gpu::Kernel kernel = hand_written("relax_frontier");
  const ringlet::gpu::Stream stream;

  std::uint32_t* listed = lists[0].data();
  PathStep at{first_edge.data(),
              targets.data(),
              weights.data(),
              distances.data(),
              near_marks.data(),
              far_marks.data(),
              listed,
              lists[1].data(),
              lists[2].data(),
              frontier.data(),
              1,
              1,
              1,
              -1,
              reach};
  seen[0] = {0, 0, unreached};
  const auto copy = [&](Frontier* to, const Frontier* from) {
    foreign::check(cudaMemcpyAsync(to, from, sizeof *to, cudaMemcpyDefault, stream.handle()));
  };
  const auto start = Clock::now();
  for (; at.count != 0; ++at.step) {
    constexpr unsigned block_vertices = 8;
    at.listed = listed;
    copy(frontier.data(), seen.data());
    kernel.enqueue(stream,
                   {{(at.count + block_vertices - 1) / block_vertices}, {block_vertices * 32}}, at);
    copy(seen.data(), frontier.data());
    stream.synchronize();
    at.count = std::exchange(seen[0].near_count, 0);
    std::swap(listed, at.count != 0 ? at.near : at.far);
    if (at.count != 0) continue;
    at.count = std::exchange(seen[0].far_count, 0);
    at.settled = at.horizon;
    at.horizon = std::bit_cast<double>(std::exchange(seen[0].nearest_far, unreached)) + reach;
    ++at.round;
  }
  const double seconds = seconds_since(start);
  require(std::ranges::equal(distances.read(), expected, {},
                             [](auto bits) { return std::bit_cast<double>(bits); }),
          "the frontier kernel's distances");
  return seconds;
}

}  // namespace

std::vector<Row> study_paths() {
  constexpr std::uint32_t vertices = 1'000'000;
  std::vector<Row> rows;
  for (const auto& [name, make] : {std::pair{"grid", &shortest_paths::grid_graph},
                                   {"power_law", &shortest_paths::power_law_graph}}) {
    const Graph graph = make(vertices);
    const auto start = Clock::now();
    const std::vector<double> expected = shortest_paths::dijkstra(graph, 0);
    const double dijkstra = seconds_since(start);
    // Each side gets the reach that suits it best.
    double by_actors = std::numeric_limits<double>::infinity();
    double by_steps = by_actors;
    for (const double scale : {0.25, 1.0, 4.0, 16.0}) {
      const double reach = scale * shortest_paths::reach_for(graph);
      const shortest_paths::Search actors = shortest_paths::search(graph, 0, reach);
      require(actors.distances == expected, "the actors' distances");
      const double steps = search_by_steps(graph, reach, expected);
      rows.push_back(
          {fmt::format("  {} times the reach", scale), actors.seconds * 1e3, steps * 1e3, "ms"});
      by_actors = std::min(by_actors, actors.seconds);
      by_steps = std::min(by_steps, steps);
    }
    rows.push_back({std::string{"paths_"} + name, by_actors * 1e3, by_steps * 1e3, "ms"});
    rows.push_back({"  Dijkstra", dijkstra * 1e3, 0, "ms"});
  }
  return rows;
}

}  // namespace bench

// Finds the shortest paths in a graph from a file, or a generated one, and checks them by Dijkstra.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <stdexcept>

#include "../common/anywhere.hpp"
#include "input.hpp"
#include "search.hpp"

namespace {

using namespace shortest_paths;

constexpr const char* usage =
    "usage: shortest-paths EDGES --source V [--undirected] [--vertices FILE]\n"
    "                      [--decimal-comma | --decimal-point]\n"
    "       shortest-paths --check grid|power-law [--size N]\n"
    "\n"
    "Reads 'from to weight' lines, a table, DIMACS or Matrix Market, and prints\n"
    "'vertex distance' for each vertex.\n"
    "\n"
    "  --source V       the vertex that the paths start from\n"
    "  --undirected     each edge leads both ways\n"
    "  --vertices FILE  more vertices, one on a line, for those that have no edge\n"
    "  --decimal-comma  weights are written as 1,5\n"
    "  --decimal-point  10.844 is not 10844, even between semicolons\n"
    "  --check SHAPE    generate a graph, and only compare the result with Dijkstra's\n"
    "  --size N         its vertices; 1000000 by default\n";

constexpr std::uint32_t default_size = 1'000'000;

struct BadUsage : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Arguments {
  std::optional<std::string> edges, source, vertices, check, size;
  example::DecimalMark mark{};
  bool undirected = false;
  bool help = false;
};

Arguments read_arguments(int argc, char** argv) {
  Arguments arguments;
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i];
    const auto value = [&] {
      if (++i == argc) throw BadUsage{word + " needs a value"};
      return argv[i];
    };
    if (word == "--help" || word == "-h") {
      arguments.help = true;
    } else if (word == "--undirected") {
      arguments.undirected = true;
    } else if (word == "--decimal-comma") {
      arguments.mark = example::DecimalMark::comma;
    } else if (word == "--decimal-point") {
      arguments.mark = example::DecimalMark::point;
    } else if (word == "--source") {
      arguments.source = value();
    } else if (word == "--vertices") {
      arguments.vertices = value();
    } else if (word == "--check") {
      arguments.check = value();
    } else if (word == "--size") {
      arguments.size = value();
    } else if (word.starts_with('-')) {
      throw BadUsage{"unknown option " + word};
    } else if (arguments.edges) {
      throw BadUsage{"more than one file of edges: " + word};
    } else {
      arguments.edges = word;
    }
  }
  return arguments;
}

/// The shortest text that reads back as the same number.
std::string text_of(double distance) {
  if (std::isinf(distance)) return "infinity";
  std::array<char, 512> text{};
  char* const end = text.data() + text.size();
  return {text.data(), std::to_chars(text.data(), end, distance, std::chars_format::fixed).ptr};
}

/// Both add a path's weights in the same order, so the distances must be equal to the last bit.
std::vector<double> checked_distances(const Graph& graph, std::uint32_t source, std::FILE* report) {
  const Search found = search(graph, source, reach_for(graph));
  const std::vector<double> expected = dijkstra(graph, source);
  for (std::uint32_t vertex = 0; vertex < graph.size(); ++vertex) {
    if (found.distances[vertex] == expected[vertex]) continue;
    throw std::runtime_error{"vertex " + std::to_string(graph.ids[vertex]) + " is at " +
                             text_of(found.distances[vertex]) + ", but Dijkstra gives " +
                             text_of(expected[vertex])};
  }
  std::fprintf(report, "%u vertices, %zu edges: equal to Dijkstra, in %u rounds and %.3f s on %s\n",
               graph.size(), graph.targets.size(), found.rounds, found.seconds,
               found.device.c_str());
  return found.distances;
}

void check_generated(const Arguments& arguments) {
  if (arguments.edges || arguments.source || arguments.vertices) {
    throw BadUsage{"--check takes no file and no --source; --size sets its vertices"};
  }
  const bool grid = arguments.check == "grid";
  if (!grid && arguments.check != "power-law") throw BadUsage{"--check takes grid or power-law"};
  const auto size = arguments.size ? parse<std::uint32_t>(*arguments.size) : default_size;
  if (!size || *size == 0) throw BadUsage{"--size takes a whole number from 1 to 2^32 - 1"};
  checked_distances(grid ? grid_graph(*size) : power_law_graph(*size), 0, stdout);
}

void print_distances(const Arguments& arguments) {
  if (!arguments.edges || !arguments.source) throw BadUsage{"give a file of edges and --source"};
  if (arguments.size) throw BadUsage{"--size goes with --check"};
  const auto id = parse<std::uint64_t>(*arguments.source);
  if (!id) throw BadUsage{"--source takes a whole number from 0 to 2^64 - 1"};
  GraphFile file = read_graph(*arguments.edges, arguments.mark);
  if (arguments.vertices)
    std::ranges::copy(read_ids(*arguments.vertices), std::back_inserter(file.ids));
  const Graph graph = make_graph(std::move(file.links), std::move(file.ids), arguments.undirected);
  const auto source = graph.vertex_of(*id);
  if (!source) {
    throw std::runtime_error{*arguments.edges + ": the source " + *arguments.source +
                             " is not a vertex of the graph"};
  }
  const std::vector<double> distances = checked_distances(graph, *source, stderr);
  for (std::uint32_t vertex = 0; vertex < graph.size(); ++vertex) {
    std::printf("%lu %s\n", graph.ids[vertex], text_of(distances[vertex]).c_str());
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw std::runtime_error{"the output could not be written"};
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const auto arguments = read_arguments(argc, argv);
  if (arguments.help) {
    std::fputs(usage, stdout);
    return 0;
  }
  return example::run_anywhere([&] {
    arguments.check ? check_generated(arguments) : print_distances(arguments);
    return 0;
  });
} catch (const BadUsage& error) {
  std::fprintf(stderr, "shortest-paths: %s\n%s", error.what(), usage);
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "shortest-paths: %s\n", error.what());
  return 1;
}

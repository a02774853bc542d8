// Finds the nearest neighbours of generated queries, and checks them against brute force.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>
#include <ringlet/actors/vector_search.hpp>
#include <ringlet/ringlet.hpp>
#include <stdexcept>
#include <utility>
#include <vector>

#include "../common/command_line.hpp"

namespace {

using namespace ringlet::actors;
using Clock = std::chrono::steady_clock;

constexpr const char* usage =
    "usage: vector-search [--seed N]\n"
    "\n"
    "Searches generated vectors for nearest neighbours, and checks them against brute force.\n"
    "\n"
    "  --seed N  chooses the vectors and the queries; 1 by default\n";

/// Whole warps, so that no member idles and every read is aligned.
constexpr std::size_t segment_size = std::size_t{7} * VectorSegment::members;
/// The last segment has fewer vectors than a search asks for.
constexpr std::size_t vector_count = 200 * segment_size + Nearest::k / 2;
constexpr std::size_t query_count = 128;

void require(bool holds, const char* otherwise) {
  if (!holds) throw std::runtime_error{otherwise};
}

/// A few small whole numbers: every distance is exact in a float, fused or not, and many are tied.
Embedding generate(std::mt19937_64& random) {
  constexpr std::uint64_t levels = 4;
  Embedding vector;
  for (float& value : vector) value = static_cast<float>(random() % levels);
  return vector;
}

/// One buffer holds all the vectors, and each segment gets a slice of it.
ringlet::Group<VectorSegment> load(ringlet::System& system, const std::vector<Embedding>& vectors) {
  const auto count_from = [&](std::size_t first) {
    return std::min(segment_size, vectors.size() - first);
  };
  std::vector<float> values(vectors.size() * embedding_size);
  for (std::size_t id = 0; id < vectors.size(); ++id) {
    const std::size_t first = id - id % segment_size;
    for (std::size_t dimension = 0; dimension < embedding_size; ++dimension) {
      values[first * embedding_size +
             VectorSegment::place(id - first, dimension, count_from(first))] =
          vectors[id][dimension];
    }
  }
  const auto buffer = system.replicate(values);
  std::vector<VectorSegment> segments;
  for (std::size_t first = 0; first < vectors.size(); first += segment_size) {
    segments.push_back({buffer.slice(first * embedding_size, count_from(first) * embedding_size),
                        static_cast<std::uint32_t>(first)});
  }
  return system.spawn<VectorSegment>(segments);
}

bool equals_brute_force(const Nearest& nearest, const Embedding& query,
                        const std::vector<Embedding>& vectors) {
  std::vector<std::pair<float, std::uint32_t>> all;
  for (std::uint32_t id = 0; id < vectors.size(); ++id) {
    float distance = 0;
    for (std::size_t dimension = 0; dimension < embedding_size; ++dimension) {
      const float gap = vectors[id][dimension] - query[dimension];
      distance += gap * gap;
    }
    all.emplace_back(distance, id);
  }
  std::partial_sort(all.begin(), all.begin() + Nearest::k, all.end());
  return std::equal(nearest.ranks.begin(), nearest.ranks.end(), all.begin(),
                    [](Neighbour got, auto best) {
                      return best == std::pair{got.distance, got.id};
                    });
}

void run(std::uint64_t seed) {
  std::mt19937_64 random{seed};
  std::vector<Embedding> vectors(vector_count);
  for (Embedding& vector : vectors) vector = generate(random);
  std::vector<Search> searches(query_count);
  for (Search& search : searches) search.query = generate(random);
  // Random queries would hardly ever find anything in the short segment.
  searches.back().query = vectors.back();

  ringlet::System system;
  const auto segments = load(system, vectors);
  const auto searcher = system.spawn<Searcher>(1, Searcher{segments})[0];

  const auto start = Clock::now();
  const std::vector<Nearest> answers = system.ask_many(searcher, searches).get();
  const std::chrono::duration<double> elapsed = Clock::now() - start;
  system.wait_idle();

  std::printf("device    %s\n", system.device_name().c_str());
  std::printf("vectors   %zu of %u floats, in %u segments\n", vector_count, embedding_size,
              segments.size());
  std::printf("searches  %zu for the nearest %u, in %.3f s\n", query_count, Nearest::k,
              elapsed.count());

  for (std::size_t i = 0; i < query_count; ++i) {
    require(equals_brute_force(answers[i], searches[i].query, vectors),
            "an answer differs from brute force");
  }
  require(system.dead_letters().total() == 0, "there were dead letters");
  std::puts("check     equal to brute force");
}

}  // namespace

int main(int argc, char** argv) {
  return example::execute({"vector-search", usage, {"--seed N"}}, argc, argv,
                          [](const example::Arguments& arguments) { run(arguments.seed()); });
}

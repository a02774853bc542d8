#pragma once

#include <filesystem>
#include <ostream>
#include <span>
#include <vector>

#include "transport.hpp"

namespace fat_tree {

inline constexpr std::uint64_t most_flows = 100'000'000;

struct Outcome {
  std::vector<Completion> completions;  ///< In the order of their times, and then of their flows.
  std::vector<OutputQueue> queues;
  std::uint64_t events = 0;

  friend bool operator==(const Outcome&, const Outcome&) = default;
};

/// Simulates the flows on one core, with a binary heap.
Outcome run_sequentially(Topology topology, std::span<const Flow> flows);

/// Makes flows between random hosts, which arrive as a Poisson process and offer that share of the
/// hosts' links. Their sizes are uniform on a logarithmic scale, from 1 KiB to 1 MiB.
std::vector<Flow> generate_flows(Topology topology, std::uint64_t count, double load,
                                 std::uint64_t seed);

/// Reads a table with the columns source, destination, bytes and start_ns. Throws
/// std::runtime_error, with the line.
std::vector<Flow> read_flows(const std::filesystem::path& file, Topology topology);

/// Writes such a table, with each flow's completion_ns too.
void write_completions(std::span<const Flow> flows, std::span<const Completion> completions,
                       std::ostream& out);

/// Draws the distribution of the completion times as SVG, for small, medium and large flows.
void draw(std::span<const Flow> flows, std::span<const Completion> completions, std::ostream& out);

}  // namespace fat_tree

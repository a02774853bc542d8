#pragma once

#include <optional>
#include <ringlet/ringlet.hpp>
#include <string>
#include <vector>

namespace bench {

struct Row {
  std::string id;
  double measured;
  double baseline;  ///< Zero if the row is no ratio.
  std::string unit;
  std::optional<double> x{};  ///< If it is a point of the series `id`.

  double value() const { return baseline != 0 ? measured / baseline : measured; }
};

/// Measures some rows and their baselines, and throws if a result is wrong.
using Measure = std::vector<Row> (*)();

// Default settings, but for the backend.
inline const ringlet::Options on_gpu{.backend = ringlet::Backend::cuda};
inline const ringlet::Options on_cpu{.backend = ringlet::Backend::cpu};

/// The whole of a program that takes Google Benchmark's flags and the path of a summary to write.
int run_benchmarks(int argc, char** argv, const std::vector<std::pair<const char*, Measure>>& all);

}  // namespace bench

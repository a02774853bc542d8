#pragma once

#include <benchmark/benchmark.h>

#include <filesystem>
#include <ringlet/ringlet.hpp>
#include <string>
#include <vector>

namespace bench {

struct Row {
  std::string id;
  double measured;
  double baseline;  ///< Zero if the row is no ratio.
  std::string unit;

  double value() const { return baseline != 0 ? measured / baseline : measured; }
};

/// Measures some rows and their baselines, and throws if a result is wrong.
using Measure = std::vector<Row> (*)();

/// Default settings, but never the CPU.
inline const ringlet::Options on_gpu{.backend = ringlet::Backend::cuda};

std::vector<Row> measure_ask();
std::vector<Row> measure_hop();
std::vector<Row> measure_random();
std::vector<Row> measure_tell();
std::vector<Row> measure_bulk_in();
std::vector<Row> measure_neighbours();
std::vector<Row> measure_launches();
std::vector<Row> measure_fusion();
std::vector<Row> measure_pipeline();
std::vector<Row> measure_checkpoint();
std::vector<Row> measure_reload();
std::vector<Row> measure_peers();
std::vector<Row> measure_cluster();

/// Collects the rows of the benchmarks that ran.
class Report {
 public:
  void run(benchmark::State& state, Measure measure);

  void print_table(const std::string& gpu) const;
  void write_summary(const std::string& gpu, const std::filesystem::path& file) const;
  bool all_correct() const { return all_correct_; }

 private:
  std::vector<Row> rows_;
  bool all_correct_ = true;
};

}  // namespace bench

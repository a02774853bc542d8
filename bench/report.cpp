#include "report.hpp"

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "foreign/calls.hpp"

namespace bench {
namespace {

struct Target {
  bool at_most;
  double value;
};

constexpr Target at_most(double value) { return {true, value}; }
constexpr Target at_least(double value) { return {false, value}; }

const Target* target_of(const std::string& id) {
  static const std::map<std::string, Target> targets{{"ask_p50", at_most(1.5)},
                                                     {"ask_p99", at_most(2.0)},
                                                     {"ask_dedicated_p50", at_most(1.2)},
                                                     {"hop", at_most(3.7)},
                                                     {"tell", at_least(0.5)},
                                                     {"bulk_in", at_least(0.6)},
                                                     {"bulk_out", at_least(0.35)},
                                                     {"large", at_least(0.6)},
                                                     {"bytes_per_actor", at_most(12)},
                                                     {"spawn_ms", at_most(0.5)},
                                                     {"start_ms", at_most(20)},
                                                     {"wake_us", at_most(220)},
                                                     {"neighbour_ms", at_most(10)},
                                                     {"fault_ms", at_most(1000)},
                                                     {"random", at_least(2.4)},
                                                     {"types16", at_least(15)},
                                                     {"types64", at_least(12)},
                                                     {"kinds8", at_least(15)},
                                                     {"wide32", at_least(6)},
                                                     {"wide128", at_least(2)},
                                                     {"supervised", at_least(12)},
                                                     {"hot", at_least(0.2)},
                                                     {"loaded_ask_p99", at_most(50)},
                                                     {"flooded_ask_p9999", at_most(2000)},
                                                     {"compile1_s", at_most(3)},
                                                     {"compile64_s", at_most(20)},
                                                     {"recompile_s", at_most(4)},
                                                     {"keyed", at_least(6)},
                                                     {"keyed_in", at_least(0.15)},
                                                     {"requests", at_least(2)},
                                                     {"step_small", at_most(20)},
                                                     {"step_large", at_most(140)},
                                                     {"gather", at_most(25000)},
                                                     {"gather_combined", at_most(300)},
                                                     {"reduce", at_most(50)},
                                                     {"topic_in", at_least(0.01)},
                                                     {"topic_out", at_least(6)},
                                                     {"ask_many_64", at_most(8)},
                                                     {"ask_many_4096", at_most(35)},
                                                     {"device_in", at_least(8)},
                                                     {"service_p99", at_most(1)},
                                                     {"search_p99", at_most(2)},
                                                     {"paths_grid", at_most(1)},
                                                     {"paths_power_law", at_most(2)},
                                                     {"peer_random", at_least(0.7)},
                                                     {"pinned_random", at_least(0.4)},
                                                     {"peer_in", at_least(0.8)},
                                                     {"peer_ask", at_most(1.2)},
                                                     {"peer_isolation_us", at_most(50)},
                                                     {"move_pause_ms", at_most(10)},
                                                     {"phold_wide", at_least(0.7)},
                                                     {"phold", at_least(1)},
                                                     {"phold_narrow", at_least(1)},
                                                     {"phold_small", at_least(0.7)},
                                                     {"cluster", at_least(0.4)},
                                                     {"launch", at_most(1.1)},
                                                     {"launch_completion", at_most(1.1)},
                                                     {"replay", at_most(1.1)},
                                                     {"replay_completion", at_most(1.1)},
                                                     {"fusion", at_least(3)},
                                                     {"reload_pause_ms", at_most(50)}};
  const auto found = targets.find(id);
  return found == targets.end() ? nullptr : &found->second;
}

/// Collects the rows of the benchmarks that ran.
class Report {
 public:
  void run(benchmark::State& state, Measure measure);

  void print_table(const std::string& gpu) const;
  /// Keeps the other rows that the file has for the same GPU.
  void write_summary(const std::string& gpu, const std::filesystem::path& file) const;
  bool all_correct() const { return all_correct_; }

 private:
  std::vector<Row> rows_;
  bool all_correct_ = true;
};

void Report::run(benchmark::State& state, Measure measure) {
  while (state.KeepRunning()) {
    try {
      for (const Row& row : measure()) {
        if (target_of(row.id) != nullptr) state.counters[row.id] = row.value();
        rows_.push_back(row);
      }
    } catch (const std::exception& error) {
      all_correct_ = false;
      state.SkipWithError(error.what());
    }
  }
}

void Report::print_table(const std::string& gpu) const {
  std::printf("\n%s\n%-40s %10s %10s %-5s %8s  %s\n", gpu.c_str(), "row", "Ringlet", "baseline",
              "unit", "value", "target");
  for (const Row& row : rows_) {
    const std::string label = row.x ? fmt::format("{} at {:.3g}", row.id, *row.x) : row.id;
    std::printf("%-40s %10.3f ", label.c_str(), row.measured);
    row.baseline != 0 ? std::printf("%10.3f", row.baseline) : std::printf("%10s", "");
    std::printf(" %-5s", row.unit.c_str());
    if (const Target* target = target_of(row.id)) {
      const bool met =
          target->at_most ? row.value() <= target->value : row.value() >= target->value;
      std::printf(" %8.2f  %s %-4g %s", row.value(), target->at_most ? "<=" : ">=", target->value,
                  met ? "met" : "MISSED");
    }
    std::printf("\n");
  }
}

void Report::write_summary(const std::string& gpu, const std::filesystem::path& file) const {
  auto summary = nlohmann::ordered_json::parse(std::ifstream{file}, nullptr, false);
  if (!summary.contains("gpu") || summary["gpu"] != gpu)
    summary = {{"gpu", gpu}, {"rows", nlohmann::ordered_json::object()}};
  nlohmann::ordered_json series = nlohmann::ordered_json::object();
  for (const Row& row : rows_) {
    if (target_of(row.id) != nullptr) summary["rows"][row.id] = row.value();
    if (row.x) series[row.id].push_back({*row.x, row.measured});
  }
  summary["series"].update(series);
  std::ofstream out{file};
  if (!(out << summary.dump(2) << '\n' << std::flush))
    throw std::runtime_error{"cannot write " + file.string()};
}

}  // namespace

int run_benchmarks(int argc, char** argv,
                   const std::vector<std::pair<const char*, Measure>>& all) try {
  benchmark::Initialize(&argc, argv);
  if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
    benchmark::ReportUnrecognizedArguments(argc, argv);
    return 2;
  }
  const std::string gpu = [] {
    const ringlet::System system{on_gpu};
    foreign::start_runtime();
    return system.device_name();
  }();

  Report report;
  for (const auto& [name, measure] : all) {
    benchmark::RegisterBenchmark(
        name, [&report, run = measure](benchmark::State& state) { report.run(state, run); })
        ->Iterations(1)
        ->UseRealTime()
        ->Unit(benchmark::kSecond);
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();

  report.print_table(gpu);
  if (argc == 2) report.write_summary(gpu, argv[1]);
  return report.all_correct() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
  return 1;
}

}  // namespace bench

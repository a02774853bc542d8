#include "report.hpp"

#include <cstdio>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

namespace bench {
namespace {

struct Target {
  bool at_most;
  double value;
};

const Target* target_of(const std::string& id) {
  static const std::map<std::string, Target> targets{
      {"ask_p50", {true, 1.5}},      {"ask_p99", {true, 2.0}},
      {"random", {false, 1.2}},      {"hop", {true, 3.5}},
      {"tell", {false, 0.5}},        {"bulk_in", {false, 0.6}},
      {"neighbour_ms", {true, 25}},  {"ask_dedicated_p50", {true, 1.2}},
      {"launch", {true, 1.1}},       {"launch_completion", {true, 1.1}},
      {"replay", {true, 1.1}},       {"replay_completion", {true, 1.1}},
      {"fusion", {false, 3}},        {"reload_pause_ms", {true, 50}},
      {"peer_random", {false, 0.3}}, {"cluster", {false, 0.1}}};
  const auto found = targets.find(id);
  return found == targets.end() ? nullptr : &found->second;
}

}  // namespace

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
  std::printf("\n%s\n%-28s %10s %10s %-5s %8s  %s\n", gpu.c_str(), "row", "Ringlet", "baseline",
              "unit", "value", "target");
  for (const Row& row : rows_) {
    std::printf("%-28s %10.2f ", row.id.c_str(), row.measured);
    row.baseline != 0 ? std::printf("%10.2f", row.baseline) : std::printf("%10s", "");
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
  nlohmann::ordered_json summary{{"gpu", gpu}, {"rows", nlohmann::ordered_json::object()}};
  for (const Row& row : rows_) {
    if (target_of(row.id) != nullptr) summary["rows"][row.id] = row.value();
  }
  std::ofstream out{file};
  if (!(out << summary.dump(2) << '\n' << std::flush))
    throw std::runtime_error{"cannot write " + file.string()};
}

}  // namespace bench

// PHOLD on a timeline, against a kernel written for it.
// usage: ringlet-bench-timelines [Google Benchmark's flags] [SUMMARY.json]
#include "../examples/phold/actors.hpp"
#include "phold_kernel.hpp"
#include "report.hpp"
#include "timing.hpp"

namespace bench {
namespace {

/// As for the kernel, the time leaves out the first events' scheduling and the reading of the
/// digests.
Row against_kernel(const std::string& name, const phold::Model& model, std::uint32_t end) {
  const baseline::PholdRun kernel = baseline::run_phold(model, end);
  ringlet::System system{on_gpu};
  const auto processes = system.spawn<phold::Process>(model.processes, model);
  ringlet::Timeline timeline = system.timeline({.lookahead = model.lookahead}, processes);
  timeline.run_until(1).get();
  const auto began = Clock::now();
  timeline.run_until(end).get();
  const double seconds = seconds_since(began);
  phold::Outcome outcome{timeline.progress().events};
  for (const phold::Process& process : system.states(processes)) outcome.digest += process.digest;
  require(outcome == kernel.outcome, name + "'s count and digest");
  const double billions = static_cast<double>(outcome.events) / 1e9;
  return {name, billions / seconds, billions / kernel.seconds, "G/s"};
}

std::vector<Row> measure_phold() {
  return {against_kernel("phold_wide", {1 << 20, 4, 1000, 1000, 90, 1}, 800'000),
          against_kernel("phold", {1 << 20, 4, 100, 1000, 90, 1}, 400'000),
          against_kernel("phold_narrow", {1 << 20, 4, 10, 1000, 90, 1}, 150'000),
          against_kernel("phold_small", {1 << 14, 16, 100, 1000, 90, 1}, 2'000'000)};
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  return bench::run_benchmarks(argc, argv, {{"phold", bench::measure_phold}});
}

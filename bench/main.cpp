// usage: ringlet-bench [Google Benchmark's flags] [SUMMARY.json]
#include <cstdio>

#include "foreign/calls.hpp"
#include "report.hpp"

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
    benchmark::ReportUnrecognizedArguments(argc, argv);
    return 2;
  }
  const std::string gpu = [] {
    const ringlet::System system{bench::on_gpu};
    foreign::start_runtime();
    return system.device_name();
  }();

  bench::Report report;
  for (const auto& [name, measure] :
       {std::pair<const char*, bench::Measure>{"ask", bench::measure_ask},
        {"random", bench::measure_random},
        {"hop", bench::measure_hop},
        {"tell", bench::measure_tell},
        {"bulk_in", bench::measure_bulk_in},
        {"neighbour_ms", bench::measure_neighbours},
        {"launches", bench::measure_launches},
        {"fusion", bench::measure_fusion},
        {"pipeline", bench::measure_pipeline},
        {"checkpoint", bench::measure_checkpoint},
        {"reload", bench::measure_reload},
        {"peers", bench::measure_peers},
        {"cluster", bench::measure_cluster}}) {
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
  std::fprintf(stderr, "ringlet-bench: %s\n", error.what());
  return 1;
}

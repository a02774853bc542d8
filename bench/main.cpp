// usage: ringlet-bench [Google Benchmark's flags] [SUMMARY.json]
#include "rows.hpp"

int main(int argc, char** argv) {
  using namespace bench;
  if (argc == 2 && std::string_view{argv[1]} == "fault")
    return print_seconds_until_a_fault_is_known();
  if (argc == 2 && std::string_view{argv[1]} == "columns") return print_column_rate();
  return run_benchmarks(argc, argv,
                        {{"ask", measure_ask},
                         {"random", measure_random},
                         {"hop", measure_hop},
                         {"tell", measure_tell},
                         {"bulk_in", measure_bulk_in},
                         {"bulk_out", measure_bulk_out},
                         {"skew", measure_skew},
                         {"cpu_random", measure_cpu_random},
                         {"footprint", measure_footprint},
                         {"neighbour_ms", measure_neighbours},
                         {"links", measure_links},
                         {"peers", measure_peers},
                         {"cluster", measure_cluster},
                         {"loaded_ask", measure_loaded_ask},
                         {"alternatives", measure_alternatives},
                         {"launches", measure_launches},
                         {"fusion", measure_fusion},
                         {"pipeline", measure_pipeline},
                         {"checkpoint", measure_checkpoint},
                         {"reload", measure_reload},
                         {"fault", measure_fault},
                         {"metrics", measure_metrics},
                         {"scaling_actors", measure_scaling_actors},
                         {"scaling_threads", measure_scaling_threads},
                         {"shapes", measure_shapes},
                         {"types", measure_types},
                         {"compile", measure_compile},
                         {"keys", measure_keys},
                         {"reduce", measure_reduce},
                         {"bulk_asks", measure_bulk_asks},
                         {"device_columns", measure_device_columns},
                         {"requests", measure_requests},
                         {"timers", measure_timers},
                         {"steps", measure_steps},
                         {"gathers", measure_gathers},
                         {"topics", measure_topics}});
}

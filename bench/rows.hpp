#pragma once

#include "report.hpp"

namespace bench {

std::vector<Row> measure_ask();
std::vector<Row> measure_random();
std::vector<Row> measure_hop();
std::vector<Row> measure_tell();
std::vector<Row> measure_bulk_in();
std::vector<Row> measure_bulk_out();
std::vector<Row> measure_skew();
std::vector<Row> measure_cpu_random();
std::vector<Row> measure_footprint();
std::vector<Row> measure_neighbours();
std::vector<Row> measure_links();
std::vector<Row> measure_peers();
std::vector<Row> measure_cluster();
std::vector<Row> measure_loaded_ask();
std::vector<Row> measure_alternatives();
std::vector<Row> measure_launches();
std::vector<Row> measure_fusion();
std::vector<Row> measure_pipeline();
std::vector<Row> measure_checkpoint();
std::vector<Row> measure_reload();
std::vector<Row> measure_fault();
std::vector<Row> measure_metrics();
std::vector<Row> measure_scaling_actors();
std::vector<Row> measure_scaling_threads();
std::vector<Row> measure_shapes();
std::vector<Row> measure_types();
std::vector<Row> measure_compile();
std::vector<Row> measure_keys();
std::vector<Row> measure_reduce();
std::vector<Row> measure_bulk_asks();
std::vector<Row> measure_device_columns();
std::vector<Row> measure_requests();
std::vector<Row> measure_timers();
std::vector<Row> measure_steps();
std::vector<Row> measure_gathers();
std::vector<Row> measure_topics();

/// The whole of `ringlet-bench fault`, which `measure_fault` runs.
int print_seconds_until_a_fault_is_known();
/// The whole of `ringlet-bench columns`, which is the baseline of bench/python/rows.py.
int print_column_rate();

}  // namespace bench

// usage: ringlet-studies [Google Benchmark's flags] [SUMMARY.json]
#include "studies.hpp"

int main(int argc, char** argv) {
  using namespace bench;
  return run_benchmarks(argc, argv,
                        {{"savina", study_savina},
                         {"other_types", study_neighbouring_types},
                         {"anomaly", study_anomaly},
                         {"order_book", study_order_book},
                         {"vector_search", study_vector_search},
                         {"paths", study_paths},
                         {"sizes", study_sizes},
                         {"crowds", study_crowds}});
}

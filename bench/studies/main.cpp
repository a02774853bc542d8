// usage: ringlet-studies [Google Benchmark's flags] [SUMMARY.json]
#include "studies.hpp"

int main(int argc, char** argv) {
  using namespace bench;
  return run_benchmarks(argc, argv,
                        {{"savina", study_savina},
                         {"other_types", study_neighbouring_types},
                         {"services", study_services},
                         {"vector_search", study_vector_search},
                         {"paths", study_paths},
                         {"sizes", study_sizes},
                         {"crowds", study_crowds}});
}

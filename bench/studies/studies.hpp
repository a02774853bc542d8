#pragma once

#include "report.hpp"

namespace bench {

std::vector<Row> study_savina();
std::vector<Row> study_neighbouring_types();
std::vector<Row> study_services();
std::vector<Row> study_vector_search();
std::vector<Row> study_paths();
std::vector<Row> study_sizes();
std::vector<Row> study_crowds();

}  // namespace bench

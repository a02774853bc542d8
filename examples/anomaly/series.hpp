#pragma once

#include <filesystem>
#include <ringlet/actors/anomaly_detector.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "../common/decimals.hpp"

namespace anomaly {

struct Series {
  std::vector<std::string> timestamps;  ///< As written: they are passed on, not interpreted.
  std::vector<ringlet::actors::Sample> samples;
};

/// Reads a table with the columns `timestamp` and `value`. Throws BadLine.
Series parse_series(std::string_view text, example::DecimalMark mark = {});

/// The same from a file. Throws std::runtime_error, whose text starts with the file and the line.
Series read_series(const std::filesystem::path& file, example::DecimalMark mark = {});

}  // namespace anomaly

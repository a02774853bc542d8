// The benchmarks that run as programs of their own.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace bench {

std::filesystem::path beside_this_program(const std::string& name);

/// The path of one of the benchmarks' source files, for those that compile it as they run.
inline std::filesystem::path source_file(const std::string& name) {
  return std::filesystem::path{__FILE__}.replace_filename(name);
}

/// The numbers on the last line that it prints. Throws with its output if it fails.
std::vector<double> numbers_from(const std::vector<std::string>& command);

/// The seconds that CAF takes for each message, actor or run of a workload, with the better of its
/// two settings. Zero if the benchmarks were built without it.
double caf_seconds(const std::string& workload, std::uint32_t copies = 1, std::uint32_t length = 0);

}  // namespace bench

// The benchmarks that run as programs of their own.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace bench {

std::filesystem::path beside_this_program(const std::string& name);

/// The numbers on the last line that it prints. Throws with its output if it fails.
std::vector<double> numbers_from(const std::vector<std::string>& command);

/// The seconds that CAF takes for each message, actor or run of a workload, with the better of its
/// two settings. Zero if the benchmarks were built without it.
double caf_seconds(const std::string& workload, std::uint32_t copies = 1, std::uint32_t length = 0);

}  // namespace bench

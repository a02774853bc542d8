// Running another program, such as the host's compiler.
#pragma once

#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

namespace ringlet::detail {

/// Runs a program with no shell, and with all its output in `log`. Returns whether it succeeded.
/// Throws BackendUnavailable if it cannot start, and Cancelled once a stop has killed it.
bool run_program(const std::vector<std::string>& command, const std::filesystem::path& log,
                 const std::stop_token& stop);

}  // namespace ringlet::detail

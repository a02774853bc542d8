// The subcommands of `ringlet`. Each prints its result, and throws if it fails. Those that return a
// number give the exit status.
#pragma once

#include <optional>
#include <ringlet/options.hpp>

#include "cli/listen_address.hpp"
#include "cli/source.hpp"

namespace ringlet::cli {

struct RunOptions {
  Backend backend = Backend::automatic;
  std::size_t capacity = 0;
  double timeout_seconds = 30;
  std::filesystem::path checkpoint;
  std::filesystem::path restore;
  std::filesystem::path metrics;
  std::filesystem::path trace;
  std::optional<ListenAddress> listen;
  bool watch = false;
  bool no_emit = false;
};

int run(const Source& source, const RunOptions& options);
int doctor();
int doctor_peers();
void new_project(const std::filesystem::path& given);
/// An empty `architecture` means the first GPU's, or else sm_90.
void check(const Source& source, const std::string& architecture);
void inspect(const std::filesystem::path& checkpoint);

}  // namespace ringlet::cli

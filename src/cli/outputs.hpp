// Where `ringlet run` writes.
#pragma once

#include <atomic>
#include <mutex>
#include <system_error>

#include "cli/commands.hpp"

namespace ringlet::cli {

/// Throws InvalidArgument if --checkpoint, --metrics or --trace cannot be written, or would destroy
/// a file that the user still needs. So a wrong path does not cost a whole run.
void check_outputs(const Source& source, const RunOptions& options);

/// Keeps standard output for the lines of JSON. While it lives, all else that is printed there goes
/// to stderr, as a handler's printf does, whether the C library or the CUDA driver writes it.
class JsonOutput {
 public:
  /// Throws std::system_error.
  JsonOutput();
  ~JsonOutput();
  JsonOutput(const JsonOutput&) = delete;
  JsonOutput& operator=(const JsonOutput&) = delete;

  /// Writes whole lines, and waits for a slow reader. Returns false if this write or an earlier one
  /// has failed. Any thread may call it.
  bool write(std::string_view lines);
  /// Why a write has failed. It never waits.
  std::error_code error() const { return {error_, std::generic_category()}; }

  /// Returns the path to write to in place of one for which `names_stdout` is true.
  std::filesystem::path path() const;

 private:
  int descriptor_;
  std::mutex writing_;  ///< Keeps a long line, which takes several writes, in one piece.
  std::atomic<int> error_ = 0;
};

/// Whether the path is /dev/stdout, or another link to that descriptor.
bool names_stdout(const std::filesystem::path& path);

}  // namespace ringlet::cli

// Where `ringlet run` writes.
#pragma once

#include "cli/commands.hpp"

namespace ringlet::cli {

/// Throws InvalidArgument if --checkpoint, --metrics or --trace cannot be written, or would destroy
/// a file that the user still needs. So a wrong path does not cost a whole run.
void check_outputs(const Source& source, const RunOptions& options);

/// Keeps standard output for the answers. While it lives, all else that is printed there goes to
/// stderr, as a handler's printf does, whether the C library or the CUDA driver writes it.
class AnswerOutput {
 public:
  /// Throws std::system_error.
  AnswerOutput();
  ~AnswerOutput();
  AnswerOutput(const AnswerOutput&) = delete;
  AnswerOutput& operator=(const AnswerOutput&) = delete;

  int descriptor() const { return descriptor_; }
  /// Returns the path to write to in place of one for which `names_stdout` is true.
  std::filesystem::path path() const;

 private:
  int descriptor_;
};

/// Whether the path is /dev/stdout, or another link to that descriptor.
bool names_stdout(const std::filesystem::path& path);

}  // namespace ringlet::cli

// Runs the host's C++ compiler on actors' headers.
#pragma once

#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace ringlet::detail {

/// Returns the words of CXX, which may include a launcher or flags, or else `c++`.
std::vector<std::string> default_compiler();

struct HostSources {
  std::vector<std::filesystem::path> headers;
  std::vector<std::filesystem::path> include_folders{};
  /// A later -D of a macro overrides an earlier one.
  std::vector<std::string> flags{};
  /// Source text to compile after the headers.
  std::string source{};
};

/// Compiles in a temporary folder, whose files last as long as this object. Its calls throw
/// CompileError with the compiler's log, BackendUnavailable if there is no such compiler, and
/// Cancelled.
class HostCompiler {
 public:
  explicit HostCompiler(std::stop_token stop = {},
                        std::vector<std::string> compiler = default_compiler());

  /// Gives an object file for `read_declarations`.
  std::filesystem::path compile_headers(const HostSources& sources) const;
  /// Does the same through the disk cache, whose key is the command and the preprocessed source.
  std::filesystem::path compile_cached(const HostSources& sources) const;
  /// Links the object file into a shared library, and returns its path.
  std::filesystem::path link(const std::filesystem::path& object) const;

  const std::filesystem::path& folder() const { return folder_.path(); }

 private:
  /// Writes the sources to the folder, and returns the arguments that name them.
  std::vector<std::string> prepare(const HostSources& sources) const;
  void run(const std::vector<std::string>& arguments) const;

  std::stop_token stop_;
  std::vector<std::string> compiler_;
  TemporaryFolder folder_;
};

/// Returns the -D and -U flags among the options of a build for the GPU.
std::vector<std::string> macro_flags(const std::vector<std::string>& options);

}  // namespace ringlet::detail

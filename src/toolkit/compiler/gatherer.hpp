#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ringlet::detail {

/// Texts by the name under which they are included.
using Headers = std::map<std::string, std::string>;

/// Rewrites each #include to the name that `rename(name, quoted)` returns, if it returns one.
std::string with_includes_renamed(
    std::string_view text,
    const std::function<std::optional<std::string>(const std::string&, bool)>& rename);

/// Brings the user's headers into memory, whatever conditions they are included under. A file is
/// kept under its canonical path, and includes are rewritten to that path on the same line. So
/// NVRTC needs no file, and sees no byte order mark, which it would refuse. Throws InvalidArgument.
class Gatherer {
 public:
  /// The headers in `in_memory` keep their names, and hide files with the same names.
  Gatherer(std::vector<std::filesystem::path> include_folders, Headers in_memory);

  /// Returns the name under which the header is kept.
  std::string add(const std::filesystem::path& header);
  /// Adds what the text includes, and returns it rewritten.
  std::string add_includes_of(std::string_view text, const std::filesystem::path& name);

  /// Returns the header that `#include <name>` would find, or else the name itself.
  std::filesystem::path find(const std::filesystem::path& name) const {
    return resolve(name, false, {}).value_or(name);
  }

  const Headers& headers() const { return headers_; }

 private:
  std::optional<std::filesystem::path> resolve(const std::string& name, bool quoted,
                                               const std::filesystem::path& from) const;

  std::vector<std::filesystem::path> folders_;
  Headers in_memory_;
  Headers headers_;
  unsigned depth_ = 0;
};

}  // namespace ringlet::detail

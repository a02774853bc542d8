/// @file
/// The options and the result of `System::reload`.
#pragma once

#include <filesystem>
#include <map>
#include <ringlet/time.hpp>
#include <string>
#include <vector>

namespace ringlet {

/// What `System::reload` compiles; see [Hot reload](docs/reloading.md).
struct ReloadOptions {
  /// The headers to load, at least one. Every actor that they declare or include gets its handlers
  /// from them. They are read when the reload's turn comes.
  std::vector<std::filesystem::path> headers{};
  /// The folders to search for the files that the headers include.
  std::vector<std::filesystem::path> include_paths{};
  /// Macros to define, each a name and a value. The build's own defines stay, unless these give
  /// them other values.
  std::map<std::string, std::string> defines{};
};

/// The result of a reload that succeeded.
struct ReloadInfo {
  /// The C++ names of the actors that the headers declare.
  std::vector<std::string> actors;
  /// How long the actors stood still for the swap.
  Duration pause;
};

}  // namespace ringlet

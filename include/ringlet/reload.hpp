#pragma once

#include <filesystem>
#include <map>
#include <ringlet/time.hpp>
#include <string>
#include <vector>

namespace ringlet {

struct ReloadOptions {
  /// Each actor that these declare, or include, gets its handlers from them.
  std::vector<std::filesystem::path> headers{};
  std::vector<std::filesystem::path> include_paths{};
  std::map<std::string, std::string> defines{};
};

struct ReloadInfo {
  /// The C++ names of those actors.
  std::vector<std::string> actors;
  /// How long the swap kept the actors still.
  Duration pause;
};

}  // namespace ringlet

#pragma once

#include <ringlet/reload.hpp>
#include <string>
#include <vector>

namespace ringlet::cli {

/// The actors' header, as the command line gives it.
struct Source {
  std::filesystem::path file;
  std::vector<std::filesystem::path> include_paths;
  std::vector<std::string> defines;  ///< NAME or NAME=VALUE.

  /// Returns checked options, with Ringlet's ready-made actors on the include path. Throws
  /// InvalidArgument.
  ReloadOptions settled() const;
};

/// Where this program's Ringlet is installed, or was built.
std::filesystem::path prefix();

}  // namespace ringlet::cli

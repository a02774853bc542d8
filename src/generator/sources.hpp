#pragma once

#include <filesystem>
#include <ringlet/gpu/compiler.hpp>
#include <string>
#include <vector>

#include "toolkit/compiler/gatherer.hpp"

namespace ringlet::detail {

/// All that is needed to compile some actors again, with the source tree gone.
struct ActorSources {
  std::vector<std::string> roots;  ///< The headers given to `ringlet_add_actors`.
  Headers headers;
  std::vector<std::string> options;
  /// For includes that macros name, which cannot be gathered. They do not outlast the source tree.
  std::vector<std::filesystem::path> include_folders{};
};

/// Gathers the roots and all that they include.
ActorSources collect_sources(const std::vector<std::filesystem::path>& roots,
                             const std::vector<std::filesystem::path>& include_folders,
                             const Headers& in_memory = {});

/// An #include line for each root.
std::string include_lines(const ActorSources& sources);

/// Writes the headers under a folder, so that they include each other there and a compiler's
/// messages still name the originals. Returns the roots' copies.
std::vector<std::filesystem::path> write_copy(const ActorSources& sources,
                                              const std::filesystem::path& folder);

/// For a source that includes the roots.
gpu::CompileRequest request_for(const ActorSources& sources, std::string name, std::string source,
                                std::string architecture);

}  // namespace ringlet::detail

// The text of actors' headers, held in memory so that it can be embedded and compiled again.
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
  /// The folders for includes that a macro names, which cannot be gathered. Such includes work only
  /// while the source tree exists.
  std::vector<std::filesystem::path> include_folders{};
};

/// Gathers the roots and all that they include.
ActorSources collect_sources(const std::vector<std::filesystem::path>& roots,
                             const std::vector<std::filesystem::path>& include_folders,
                             const Headers& in_memory = {});

/// Returns only the first root that leads to that header, with what it includes. If there is no
/// such root, it returns all the sources.
ActorSources sources_leading_to(const ActorSources& sources, const std::string& header);

/// An #include line for each root.
std::string include_lines(const ActorSources& sources);

/// The same for NVRTC, which cannot hide a macro for a while. A macro such as `N` is defined only
/// across these lines, even if it comes from an option, so Ringlet's headers go before or after.
std::string include_lines_for_nvrtc(const ActorSources& sources);

/// Writes the headers under a folder, so that they include each other there and a compiler's
/// messages still name the originals. Returns the roots' copies.
std::vector<std::filesystem::path> write_copy(const ActorSources& sources,
                                              const std::filesystem::path& folder);

/// Returns a request to compile `source`, which has `include_lines_for_nvrtc`, with the actors'
/// options.
gpu::CompileRequest request_for(const ActorSources& sources, std::string name, std::string source,
                                std::string architecture);

}  // namespace ringlet::detail

#include "generator/sources.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/files.hpp"

namespace ringlet::detail {

namespace fs = std::filesystem;

namespace {

/// Whether the option defines or undefines a macro whose name is one capital letter, as are
/// Ringlet's template parameters.
bool sets_letter_macro(std::string_view option) {
  return (option.starts_with("-D") || option.starts_with("-U")) && option.size() > 2 &&
         option[2] >= 'A' && option[2] <= 'Z' && (option.size() == 3 || option[3] == '=');
}

}  // namespace

ActorSources collect_sources(const std::vector<fs::path>& roots,
                             const std::vector<fs::path>& include_folders,
                             const Headers& in_memory) {
  ActorSources sources;
  Gatherer gatherer{include_folders, in_memory};
  for (const fs::path& root : roots) {
    std::string name = gatherer.add(gatherer.find(root));
    if (std::find(sources.roots.begin(), sources.roots.end(), name) == sources.roots.end()) {
      sources.roots.push_back(std::move(name));
    }
  }
  sources.headers = gatherer.headers();
  return sources;
}

ActorSources sources_leading_to(const ActorSources& sources, const std::string& header) {
  std::vector<std::string> roots = sources.roots;
  // A header that is itself a root brings in the least.
  if (const auto own = std::ranges::find(roots, header); own != roots.end())
    std::rotate(roots.begin(), own, own + 1);
  for (const std::string& root : roots) {
    Headers reached;
    for (std::vector<std::string> pending{root}; !pending.empty();) {
      const auto found = sources.headers.find(pending.back());
      pending.pop_back();
      if (found == sources.headers.end() || !reached.insert(*found).second) continue;
      with_includes_renamed(found->second, [&](const std::string& included, bool /*quoted*/) {
        pending.push_back(included);
        return std::nullopt;
      });
    }
    if (reached.contains(header))
      return {{root}, reached, sources.options, sources.include_folders};
  }
  return sources;
}

std::string include_lines(const ActorSources& sources) {
  std::string lines;
  for (const std::string& root : sources.roots) lines += fmt::format("#include \"{}\"\n", root);
  return lines;
}

std::string include_lines_for_nvrtc(const ActorSources& sources) {
  std::string lines;
  // Most actors need neither of these, so they are not in every compilation.
  for (const char* optional : {"ringlet/containers.hpp", "ringlet/random.hpp"}) {
    const auto names_it = [&](const auto& header) {
      return header.second.find(optional) != std::string::npos;
    };
    if (std::ranges::any_of(sources.headers, names_it))
      lines += fmt::format("#include <{}>\n", optional);
  }
  for (const std::string& option : sources.options) {
    if (!sets_letter_macro(option)) continue;
    lines += fmt::format("#undef {}\n", option[2]);
    if (option[1] == 'D')
      lines +=
          fmt::format("#define {} {}\n", option[2], option.size() == 3 ? "1" : option.substr(4));
  }
  return lines + include_lines(sources) + "#include <ringlet/detail/wire/hide_macros.hpp>\n";
}

std::vector<fs::path> write_copy(const ActorSources& sources, const fs::path& folder) {
  const auto copy_of = [&](const std::string& name) {
    return folder / fmt::format("header-{}.hpp",
                                std::distance(sources.headers.begin(), sources.headers.find(name)));
  };
  for (const auto& [name, text] : sources.headers) {
    const auto redirect = [&](const std::string& included, bool /*quoted*/) {
      return sources.headers.contains(included) ? std::optional{copy_of(included).string()}
                                                : std::nullopt;
    };
    replace_file(copy_of(name),
                 fmt::format("#line 1 \"{}\"\n{}", name, with_includes_renamed(text, redirect)));
  }
  std::vector<fs::path> roots;
  std::ranges::transform(sources.roots, std::back_inserter(roots), copy_of);
  return roots;
}

gpu::CompileRequest request_for(const ActorSources& sources, std::string name, std::string source,
                                std::string architecture) {
  // libcu++ has its own std::move and std::forward, and would read the long headers of the
  // half-precision types.
  std::vector<std::string> options{"--builtin-move-forward=false", "-DCCCL_DISABLE_FP16_SUPPORT"};
  // glm would give pages of warnings: about `__device__` on defaulted functions, and about
  // volatile.
  options.emplace_back("--diag-suppress=20012,3012");
  // The CPU rounds a product before it adds. Make the GPU do so too, unless the user chooses.
  const auto chooses_fusing = [](const std::string& option) {
    return option.starts_with('-') && !option.starts_with("-D") &&
           (option.find("fmad") != std::string::npos || option.ends_with("use_fast_math"));
  };
  if (std::ranges::none_of(sources.options, chooses_fusing)) options.emplace_back("--fmad=false");
  std::ranges::remove_copy_if(sources.options, std::back_inserter(options), sets_letter_macro);
  return {.source = std::move(source),
          .options = {.architecture = std::move(architecture),
                      .include_paths = sources.include_folders,
                      .headers = sources.headers,
                      .nvrtc_options = options},
          .name = std::move(name)};
}

}  // namespace ringlet::detail

#include "toolkit/compiler/includes.hpp"

#include <algorithm>
#include <set>

#include "support/files.hpp"
#include "toolkit/compiler/request.hpp"
#include "toolkit/cuda/nvrtc.hpp"

namespace ringlet::detail {
namespace {

std::string with_lines_joined(std::string_view text) {
  std::string joined;
  joined.reserve(text.size());
  for (const char c : text) {
    if (c == '\n' && joined.ends_with('\\')) {
      joined.pop_back();
    } else if (c != '\r') {
      joined += c;
    }
  }
  return joined;
}

struct Inclusions {
  std::vector<std::string> names;
  bool all_spelled_out = true;
};

/// Finds the names that follow `#include`, `#include_next` and `__has_include`.
Inclusions inclusions_in(std::string_view source) {
  constexpr std::string_view word = "include";
  const std::string joined = with_lines_joined(source);
  const std::string_view text = joined;
  Inclusions found;
  for (std::size_t at = 0; (at = text.find(word, at)) != std::string_view::npos;) {
    std::string_view before = text.substr(0, at);
    const bool is_test = before.ends_with("__has_");
    before = before.substr(0, before.find_last_not_of(" \t") + 1);
    at += word.size();
    if (!is_test && !before.ends_with('#') && !before.ends_with("%:") && !before.ends_with("*/"))
      continue;

    std::string_view rest = text.substr(at, text.find('\n', at) - at);
    if (rest.starts_with("_next")) rest.remove_prefix(5);
    const std::size_t start = rest.find_first_not_of(is_test ? " \t(" : " \t");
    if (start == std::string_view::npos) continue;
    if (rest[start] == '"' || rest[start] == '<') {
      const std::size_t end = rest.find(rest[start] == '"' ? '"' : '>', start + 1);
      found.names.emplace_back(rest.substr(start + 1, end - start - 1));
    } else if (!is_test || rest.substr(0, start).find('(') != std::string_view::npos) {
      found.all_spelled_out = false;
    }
  }
  return found;
}

}  // namespace

std::optional<std::map<std::string, std::string>> included_files(
    const gpu::CompileRequest& request) {
  namespace fs = std::filesystem;
  const gpu::CompileOptions& options = request.options;
  struct Text {
    fs::path path;
    std::string text;
    bool toolkits = false;
  };
  std::vector<Text> pending{{request.name, request.source}};
  for (const auto& [name, text] : options.headers) pending.push_back({name, text});
  for (const std::string& option : code_options(options)) pending.push_back({request.name, option});

  std::map<std::string, std::string> files;
  std::set<fs::path> seen;
  const auto visit = [&](const fs::path& given, bool toolkits) {
    std::error_code absent;
    if (!fs::is_regular_file(given, absent)) return;
    // A symbolic link's own includes are sought beside the link, so only the folder is resolved.
    const fs::path path =
        fs::weakly_canonical("." / given.parent_path(), absent) / given.filename();
    if (!seen.insert(path).second) return;
    pending.push_back({path, read_file(path).value_or(""), toolkits});
    if (!toolkits) files.emplace(path, pending.back().text);
  };

  while (!pending.empty()) {
    const Text from = std::move(pending.back());
    pending.pop_back();
    const Inclusions inclusions = inclusions_in(from.text);
    if (!inclusions.all_spelled_out && !from.toolkits) return std::nullopt;
    for (const std::string& name : inclusions.names) {
      if (options.headers.contains(name)) continue;
      for (const fs::path& folder : options.include_paths) visit(folder / name, false);
      visit(from.path.parent_path() / name, from.toolkits);
      // A header of the toolkit's may include one that only the user has.
      if (options.include_paths.empty()) continue;
      for (const fs::path& folder : cuda::nvrtc().include_folders) visit(folder / name, true);
    }
  }
  return files;
}

}  // namespace ringlet::detail

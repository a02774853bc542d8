#include "compiler/includes.hpp"

#include <algorithm>
#include <deque>

#include "support/files.hpp"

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

/// The names after `#include`, `#include_next` and `__has_include`. Nothing if one is not spelled
/// out.
std::optional<std::vector<std::string>> names_included_by(std::string_view source) {
  constexpr std::string_view word = "include";
  const std::string joined = with_lines_joined(source);
  const std::string_view text = joined;
  std::vector<std::string> names;
  for (std::size_t at = 0; (at = text.find(word, at)) != std::string_view::npos;) {
    std::string_view before = text.substr(0, at);
    const bool is_test = before.ends_with("__has_");
    before = before.substr(0, before.find_last_not_of(" \t") + 1);
    at += word.size();
    if (!is_test && !before.ends_with('#') && !before.ends_with("*/")) continue;

    std::string_view rest = text.substr(at, text.find('\n', at) - at);
    if (rest.starts_with("_next")) rest.remove_prefix(5);
    const std::size_t start = rest.find_first_not_of(is_test ? " \t(" : " \t");
    if (start == std::string_view::npos) continue;
    if (rest[start] == '"' || rest[start] == '<') {
      const std::size_t end = rest.find(rest[start] == '"' ? '"' : '>', start + 1);
      names.emplace_back(rest.substr(start + 1, end - start - 1));
    } else if (!is_test || rest.substr(0, start).find('(') != std::string_view::npos) {
      return std::nullopt;
    }
  }
  return names;
}

}  // namespace

std::optional<std::map<std::string, std::string>> included_files(
    const gpu::CompileRequest& request) {
  namespace fs = std::filesystem;
  const gpu::CompileOptions& options = request.options;
  std::map<std::string, std::string> files;
  std::deque<std::pair<fs::path, std::string_view>> pending{{request.name, request.source}};
  pending.insert(pending.end(), options.headers.begin(), options.headers.end());

  for (; !pending.empty(); pending.pop_front()) {
    const auto names = names_included_by(pending.front().second);
    if (!names) return std::nullopt;
    std::vector<fs::path> folders = options.include_paths;
    folders.push_back(pending.front().first.parent_path());
    for (const std::string& name : *names) {
      if (options.headers.contains(name)) continue;
      for (const fs::path& folder : folders) {
        // A linked file looks for its own includes beside the link, so only the folder is resolved.
        const fs::path given = folder / name;
        std::error_code absent;
        const fs::path path = fs::canonical("." / given.parent_path(), absent) / given.filename();
        if (absent || files.contains(path)) continue;
        if (auto text = read_file(path)) {
          pending.emplace_back(path, files.emplace(path, std::move(*text)).first->second);
        }
      }
    }
  }
  return files;
}

}  // namespace ringlet::detail

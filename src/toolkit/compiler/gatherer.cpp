#include "toolkit/compiler/gatherer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ringlet/error.hpp>
#include <sstream>

#include "support/files.hpp"
#include "support/source_text.hpp"
#include "toolkit/compiler/builtin_headers.hpp"

namespace ringlet::detail {
namespace {

namespace fs = std::filesystem;

constexpr unsigned max_include_depth = 1000;

/// Where the name stands in an #include line, between its delimiters.
struct Include {
  std::size_t start;
  std::size_t size;
  bool quoted;
};

std::optional<Include> include_in(std::string_view line) {
  std::size_t at = 0;
  for (const std::string_view word : {"#", "include", ""}) {
    at = line.find_first_not_of(" \t", at);
    if (at == std::string_view::npos || !line.substr(at).starts_with(word)) return std::nullopt;
    at += word.size();
  }
  const bool quoted = line[at] == '"';
  const std::size_t end = line.find(quoted ? '"' : '>', at + 1);
  if ((!quoted && line[at] != '<') || end == std::string_view::npos) return std::nullopt;
  return Include{at + 1, end - at - 1, quoted};
}

bool compiler_has(std::string_view name) {
  constexpr std::string_view toolkits[] = {"cuda.h", "cuda_bf16.h", "cuda_fp16.h", "cuda_fp8.h"};
  const auto builtins = builtin_headers();
  if (name.starts_with("ringlet/actors/")) return false;
  if (std::ranges::count(toolkits, name) != 0) return true;
  return name.starts_with("ringlet/") || name.starts_with("cuda/") || name.starts_with("nv/") ||
         std::any_of(builtins.begin(), builtins.end(), [&](auto& h) { return h.name == name; });
}

}  // namespace

std::string with_includes_renamed(
    std::string_view text,
    const std::function<std::optional<std::string>(const std::string&, bool)>& rename) {
  std::string rewritten;
  std::istringstream lines{std::string{text}};
  for (std::string line; std::getline(lines, line); rewritten += line + '\n') {
    const auto include = include_in(line);
    if (!include) continue;
    if (const auto name = rename(line.substr(include->start, include->size), include->quoted))
      line.replace(include->start - 1, include->size + 2, '"' + *name + '"');
  }
  return rewritten;
}

Gatherer::Gatherer(std::vector<fs::path> include_folders, Headers in_memory)
    : folders_(std::move(include_folders)), in_memory_(std::move(in_memory)) {
  for (const auto& [name, text] : in_memory_) add(name);
}

std::string Gatherer::add(const fs::path& header) {
  const auto given = in_memory_.find(header);
  std::string name = given != in_memory_.end() ? header : fs::weakly_canonical(header);
  if (name.find_first_of("\"\n\r") != std::string::npos) {
    throw InvalidArgument{
        fmt::format("{} cannot be included: its path has a quote or a line break", name)};
  }
  if (!headers_.emplace(name, "").second) return name;
  const auto text = given != in_memory_.end() ? given->second : read_file(name);
  if (!text) throw InvalidArgument{fmt::format("{} cannot be read", name)};
  if (++depth_ > max_include_depth) {
    throw InvalidArgument{fmt::format("{} is more than {} includes deep", name, max_include_depth)};
  }
  headers_[name] =
      add_includes_of(*text, given != in_memory_.end() ? header : fs::absolute(header));
  --depth_;
  return name;
}

std::string Gatherer::add_includes_of(std::string_view text, const fs::path& name) {
  if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos) {
    throw InvalidArgument{
        fmt::format("{} has a zero byte at offset {}; it must be UTF-8 text", name.string(), zero)};
  }
  return with_includes_renamed(without_byte_order_mark(text),
                               [&](const std::string& included, bool quoted) {
                                 const auto found = resolve(included, quoted, name);
                                 return found ? std::optional{add(*found)} : std::nullopt;
                               });
}

std::optional<fs::path> Gatherer::resolve(const std::string& name, bool quoted,
                                          const fs::path& from) const {
  if (in_memory_.contains(name)) return name;
  fs::path beside = (from.parent_path() / name).lexically_normal();
  if (quoted && in_memory_.contains(beside)) return beside;
  std::vector<fs::path> folders;
  if (quoted && from.has_parent_path()) folders.push_back(from.parent_path());
  if (!compiler_has(name)) folders.insert(folders.end(), folders_.begin(), folders_.end());
  // The host's compiler finds glm without being told where. The system's other headers are not
  // sought, since NVRTC cannot compile most, and those of host-only code would be gathered too.
  if (name.starts_with("glm/"))
    folders.insert(folders.end(), {"/usr/local/include", "/usr/include"});
  for (const fs::path& folder : folders) {
    std::error_code ignored;
    if (fs::is_regular_file(folder / name, ignored)) return fs::absolute(folder / name);
  }
  return std::nullopt;
}

}  // namespace ringlet::detail

#include "toolkit/compiler/request.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/identifier.hpp"
#include "support/printable.hpp"
#include "toolkit/compiler/builtin_headers.hpp"
#include "toolkit/compiler/gatherer.hpp"
#include "toolkit/compiler/includes.hpp"
#include "toolkit/cuda/context.hpp"
#include "toolkit/cuda/nvrtc.hpp"

namespace ringlet::detail {
namespace {

/// NVRTC writes these texts into source lines of its own, which a line break would end.
void check_one_line(std::string_view what, std::string_view text) {
  if (text.find_first_of(std::string_view{"\n\r\0", 3}) == std::string_view::npos) return;
  throw InvalidArgument{
      fmt::format("{} '{}' has a line break or a zero byte", what, printable(text))};
}

void check_name(std::string_view name) {
  check_one_line("the name", name);
  if (name.empty()) throw InvalidArgument{"a source or a header has an empty name"};
}

void check_architecture(const std::string& name) {
  const std::size_t end = std::min(name.find_first_not_of("0123456789", 3), name.size());
  if (name.starts_with("sm_") && end > 4 &&
      (end == name.size() || name.substr(end) == "a" || name.substr(end) == "f")) {
    return;
  }
  throw InvalidArgument{
      fmt::format("'{}' is no architecture: give one such as sm_90 or sm_90a", printable(name))};
}

/// Whether the option makes NVRTC read files that no #include leads to.
bool reads_files(std::string_view option) {
  constexpr std::string_view starts[] = {"-I",       "--include-path", "-include", "--pre-include",
                                         "-use-pch", "--use-pch"};
  option.remove_prefix(std::min(option.find_first_not_of(' '), option.size()));
  return std::any_of(std::begin(starts), std::end(starts),
                     [&](std::string_view start) { return option.starts_with(start); });
}

const std::string& builtin_digest() {
  static const std::string digest = [] {
    std::string all;
    for (const BuiltinHeader& header : builtin_headers())
      all.append(header.name).append(header.text);
    return fmt::format("{} {:x}", all.size(), std::hash<std::string>{}(all));
  }();
  return digest;
}

}  // namespace

std::string architecture_name(int number) { return fmt::format("sm_{}", number); }

gpu::CompileRequest settled(gpu::CompileRequest request) {
  gpu::CompileOptions& options = request.options;
  if (options.architecture.empty()) {
    static const int native = cuda::native_architecture().value_or(default_architecture);
    options.architecture = architecture_name(native);
  }
  check_architecture(options.architecture);
  check_name(request.name);
  for (const auto& [name, text] : options.headers) check_name(name);
  for (const std::string& entry : request.entry_points) check_one_line("the entry point", entry);
  for (const std::string& option : options.nvrtc_options) check_one_line("the option", option);
  for (const auto& [name, value] : options.defines) {
    if (!is_identifier(name)) {
      throw InvalidArgument{fmt::format("the define '{}' is no identifier", printable(name))};
    }
    check_one_line("the value", value);
  }
  for (std::filesystem::path& folder : options.include_paths) {
    std::error_code ignored;
    if (!std::filesystem::is_directory(folder, ignored)) {
      throw InvalidArgument{fmt::format("the include path '{}' is no folder", folder.string())};
    }
    folder = std::filesystem::absolute(folder);
  }
  if (options.max_registers != 0 && (options.max_registers < 16 || options.max_registers > 255)) {
    throw InvalidArgument{
        fmt::format("max_registers is {}, but must be from 16 to 255", options.max_registers)};
  }
  Gatherer gatherer{options.include_paths, options.headers};
  request.source = gatherer.add_includes_of(request.source, request.name);
  options.headers = gatherer.headers();
  return request;
}

std::vector<std::string> code_options(const gpu::CompileOptions& chosen) {
  std::vector<std::string> options = chosen.nvrtc_options;
  for (const auto& [name, value] : chosen.defines)
    options.push_back(fmt::format("-D{}={}", name, value));
  if (chosen.fast_math) options.emplace_back("--use_fast_math");
  if (chosen.line_info) options.emplace_back("--generate-line-info");
  if (chosen.max_registers != 0)
    options.push_back(fmt::format("--maxrregcount={}", chosen.max_registers));
  return options;
}

std::vector<std::string> nvrtc_options_for(const gpu::CompileRequest& request) {
  std::vector<std::string> options{"--device-as-default-execution-space", "--std=c++20"};
  for (std::string& option : code_options(request.options)) options.push_back(std::move(option));
  for (const auto* folders : {&cuda::nvrtc().include_folders, &request.options.include_paths}) {
    for (const auto& folder : *folders) options.push_back("--include-path=" + folder.string());
  }
  return options;
}

std::optional<std::string> inputs_of(const gpu::CompileRequest& request) {
  const gpu::CompileOptions& options = request.options;
  const auto files = included_files(request);
  if (!files ||
      std::any_of(options.nvrtc_options.begin(), options.nvrtc_options.end(), reads_files)) {
    return std::nullopt;
  }
  std::string inputs;
  const auto add = [&](std::string_view kind, std::string_view part) {
    inputs += fmt::format("{} {}:{}\n", kind, part.size(), part);
  };
  add("compiler", cuda::nvrtc().identity);
  add("builtins", builtin_digest());
  add("architecture", options.architecture);
  if (options.timestamps) add("timestamps", "1");
  for (const std::string& option : nvrtc_options_for(request)) add("option", option);
  for (const std::string& entry : request.entry_points) add("entry", entry);
  add("name", request.name);
  add("source", request.source);
  for (const auto& [name, text] : options.headers) {
    add("header", name);
    add("text", text);
  }
  for (const auto& [path, text] : *files) {
    add("file", path);
    add("text", text);
  }
  return inputs;
}

}  // namespace ringlet::detail

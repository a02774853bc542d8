#include "declarations/host_compiler.hpp"

#include <algorithm>
#include <ringlet/error.hpp>
#include <sstream>

#include <iterator>

#include "support/environment.hpp"
#include "support/process.hpp"
#include "toolkit/compiler/builtin_headers.hpp"
#include "toolkit/cuda/toolkit.hpp"

namespace ringlet::detail {
namespace {

/// Removes the temporary folder from the paths in a log, since it is gone when anyone reads them.
std::string without_folder(std::string text, const std::filesystem::path& folder) {
  const std::string prefix = folder / "";
  for (std::size_t at = 0; (at = text.find(prefix, at)) != std::string::npos;)
    text.erase(at, prefix.size());
  return text;
}

}  // namespace

std::vector<std::string> default_compiler() {
  std::istringstream text{environment("CXX").value_or("c++")};
  return {std::istream_iterator<std::string>{text}, {}};
}

HostCompiler::HostCompiler(std::stop_token stop, std::vector<std::string> compiler)
    : stop_(std::move(stop)), compiler_(std::move(compiler)) {}

std::filesystem::path HostCompiler::compile_headers(const HostSources& sources) const {
  for (const BuiltinHeader& header : builtin_headers()) {
    // The other headers replace the standard library's, which only NVRTC needs.
    if (!std::string_view{header.name}.starts_with("ringlet/")) continue;
    create_directories((folder() / header.name).parent_path());
    replace_file(folder() / header.name, header.text);
  }
  replace_file(folder() / "actors.cpp", sources.source);

  // Hidden symbols keep a program's old handlers from being taken for the new.
  std::vector<std::string> arguments{"-std=c++20",
                                     "-c",
                                     "-w",
                                     "-fPIC",
                                     "-fvisibility=hidden",
                                     "-ffunction-sections",
                                     "-fdata-sections",
                                     "-ffp-contract=off",
                                     "-gdwarf-5",
                                     "-fno-eliminate-unused-debug-types",
                                     "-DRINGLET_DETAIL_EXPORTING",
                                     "-I" + folder().string()};
  for (const char* header :
       {"wire/hide_macros.hpp", "reflection/exports.hpp", "wire/restore_macros.hpp"})
    arguments.insert(arguments.end(), {"-include", folder() / "ringlet/detail" / header});
#ifdef RINGLET_TOOLKIT_ROOT
  // For <cuda_fp16.h>, which NVRTC finds by itself.
  for (const auto& root : cuda::toolkit_roots())
    arguments.insert(arguments.end(), {"-idirafter", root / "include"});
#endif
  for (const auto& path : sources.include_folders) arguments.push_back("-I" + path.string());
  arguments.insert(arguments.end(), sources.flags.begin(), sources.flags.end());
  for (const auto& header : sources.headers)
    arguments.insert(arguments.end(), {"-include", header});
  arguments.insert(arguments.end(), {folder() / "actors.cpp", "-o", folder() / "actors.o"});
  run(arguments);
  return folder() / "actors.o";
}

std::filesystem::path HostCompiler::link(const std::filesystem::path& object) const {
  run({"-shared", "-Wl,-Bsymbolic", "-Wl,--wrap=__assert_fail", object, "-o",
       folder() / "actors.so"});
  return folder() / "actors.so";
}

void HostCompiler::run(const std::vector<std::string>& arguments) const {
  std::vector<std::string> command = compiler_;
  command.insert(command.end(), arguments.begin(), arguments.end());
  const std::filesystem::path log = folder() / "log";
  remove(log);
  if (!run_program(command, log, stop_))
    throw CompileError{without_folder(read_file(log).value_or(""), folder())};
}

std::vector<std::string> macro_flags(const std::vector<std::string>& options) {
  std::vector<std::string> flags;
  std::ranges::copy_if(options, std::back_inserter(flags), [](const std::string& option) {
    return option.size() > 2 && (option.starts_with("-D") || option.starts_with("-U"));
  });
  return flags;
}

}  // namespace ringlet::detail

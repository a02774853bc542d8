#include "declarations/host_compiler.hpp"

#include <fmt/ranges.h>
#include <xxhash.h>

#include <algorithm>
#include <ringlet/error.hpp>
#include <sstream>

#include <iterator>

#include "support/environment.hpp"
#include "support/process.hpp"
#include "toolkit/compiler/builtin_headers.hpp"
#include "toolkit/compiler/disk_cache.hpp"
#include "toolkit/cuda/toolkit.hpp"

namespace ringlet::detail {
namespace {

/// Removes the temporary folder from the paths in a text, since it is gone when anyone reads them.
std::string without_folder(const std::string& text, const std::filesystem::path& folder) {
  const std::string prefix = folder / "";
  std::string rest;
  std::size_t from = 0;
  for (std::size_t at = 0; (at = text.find(prefix, from)) != std::string::npos;
       from = at + prefix.size())
    rest.append(text, from, at - from);
  return rest.append(text, from);
}

std::vector<std::string> joined(std::vector<std::string> words,
                                const std::vector<std::string>& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

}  // namespace

std::vector<std::string> default_compiler() {
  std::istringstream text{environment("CXX").value_or("c++")};
  return {std::istream_iterator<std::string>{text}, {}};
}

HostCompiler::HostCompiler(std::stop_token stop, std::vector<std::string> compiler)
    : stop_(std::move(stop)), compiler_(std::move(compiler)) {}

std::vector<std::string> HostCompiler::prepare(const HostSources& sources) const {
  for (const BuiltinHeader& header : builtin_headers()) {
    // The other headers replace the standard library's, which only NVRTC needs.
    if (!std::string_view{header.name}.starts_with("ringlet/")) continue;
    create_directories((folder() / header.name).parent_path());
    replace_file(folder() / header.name, header.text);
  }
  replace_file(folder() / "actors.cpp", sources.source);

  // Hidden symbols keep a program's old handlers from being taken for the new.
  std::vector<std::string> arguments{"-std=c++20",
                                     "-w",
                                     "-fPIC",
                                     "-fvisibility=hidden",
                                     "-ffunction-sections",
                                     "-fdata-sections",
                                     "-ffp-contract=off",
                                     "-gdwarf-5",
                                     "-fno-eliminate-unused-debug-types",
                                     "-DRINGLET_DETAIL_EXPORTING",
                                     "-I" + (folder() / "").string()};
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
  arguments.push_back(folder() / "actors.cpp");
  return arguments;
}

std::filesystem::path HostCompiler::compile_headers(const HostSources& sources) const {
  const std::filesystem::path object = folder() / "actors.o";
  run(joined(prepare(sources), {"-c", "-o", object}));
  return object;
}

std::filesystem::path HostCompiler::compile_cached(const HostSources& sources) const {
  const std::vector<std::string> arguments = prepare(sources);
  const std::filesystem::path preprocessed = folder() / "actors.ii";
  // The definitions include the compiler's version. Without -g0, the working folder would be there.
  const auto read_inputs = [&] {
    run(joined(arguments, {"-E", "-dD", "-g0", "-o", preprocessed}));
    const std::string text = without_folder(read_file(preprocessed).value_or(""), folder());
    const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
    return fmt::format(
        "{:016x}{:016x} {}", hash.high64, hash.low64,
        without_folder(fmt::to_string(fmt::join(joined(compiler_, arguments), "\n")), folder()));
  };
  const std::string inputs = read_inputs();
  const DiskCache cache{{}};
  const std::filesystem::path object = folder() / "actors.o";
  if (const BinaryRef found = cache.find(inputs)) {
    replace_file(object, found->cubin);
    return object;
  }
  run(joined(arguments, {"-c", "-o", object}));
  // A header may have been edited while the compiler ran.
  const std::optional<std::string> code = read_file(object);
  if (code && (sources.headers.empty() || read_inputs() == inputs))
    cache.store(inputs, {*code, "host"});
  return object;
}

std::filesystem::path HostCompiler::link(const std::filesystem::path& object) const {
  run({"-shared", "-Wl,-Bsymbolic", "-Wl,--wrap=__assert_fail", object, "-o",
       folder() / "actors.so"});
  return folder() / "actors.so";
}

void HostCompiler::run(const std::vector<std::string>& arguments) const try {
  const std::filesystem::path log = folder() / "log";
  remove(log);
  if (!run_program(joined(compiler_, arguments), log, stop_))
    throw CompileError{without_folder(read_file(log).value_or(""), folder())};
} catch (const BackendUnavailable& reason) {
  throw BackendUnavailable{fmt::format(
      "the actors need a C++ compiler here, and {}; install g++ 12 or later, or name one in CXX",
      reason.what())};
}

std::vector<std::string> macro_flags(const std::vector<std::string>& options) {
  std::vector<std::string> flags;
  std::ranges::copy_if(options, std::back_inserter(flags), [](const std::string& option) {
    return option.size() > 2 && (option.starts_with("-D") || option.starts_with("-U"));
  });
  return flags;
}

}  // namespace ringlet::detail

#include "generator/listing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ringlet/detail/reflection/layout.hpp>
#include <ringlet/error.hpp>
#include <sstream>

#include "support/type_name.hpp"
#include "toolkit/compiler/ascii_names.hpp"
#include "toolkit/compiler/nvrtc_program.hpp"
#include "toolkit/compiler/request.hpp"

namespace ringlet::detail {
namespace {

/// The arguments of the first template in a demangled name.
std::vector<std::string> template_arguments(std::string_view name) {
  std::vector<std::string> arguments(1);
  int depth = 0;
  for (const char c : name.substr(name.find('<') + 1)) {
    if (c == '<' || c == '(' || c == '{') ++depth;
    if ((c == '>' || c == ')' || c == '}') && --depth < 0) break;
    if (c == ',' && depth == 0) {
      arguments.emplace_back();
    } else if (c != ' ' || !arguments.back().empty()) {
      arguments.back() += c;
    }
  }
  return arguments;
}

/// Restores `std::` in a name, which to NVRTC is `cuda::std::` and an inline namespace.
std::string as_written(std::string name) {
  constexpr std::string_view libcudacxx = "cuda::std::__";
  for (std::size_t at = 0; (at = name.find(libcudacxx, at)) != std::string::npos;) {
    name.replace(at, name.find("::", at + libcudacxx.size()) - at, "std");
  }
  return name;
}

/// Adds the type that one instance of the template `listed` describes in its mangled name.
void add_type(std::map<std::string, ListedActor>& actors, const std::string& symbol,
              const ActorSources& sources) {
  const auto parts = template_arguments(with_names_restored(demangle(symbol.c_str())));
  if (parts.size() != 9) {
    throw CompileError{fmt::format("error: a type's name is too long to demangle: {}", symbol)};
  }
  const auto number = [&](std::size_t i) { return std::stoull(parts[i]); };
  ListedActor& actor = actors[parts[2]];
  for (const auto& [path, text] : sources.headers) {
    if (hash_of_path(path.c_str()) == number(0)) actor.file = path;
  }
  actor.line = number(1);
  const ListedType type{as_written(parts[4]), number(5), number(6), number(7), number(8)};
  if (type.name.find("(anonymous namespace)") != std::string::npos) {
    throw CompileError{fmt::format(
        "{}({}): error: {} is in an unnamed namespace, so each source file has a different one",
        actor.file, actor.line, type.name)};
  }
  actor.types.resize(std::max<std::size_t>(actor.types.size(), number(3) + 1));
  actor.types[number(3)] = type;
}

}  // namespace

// Do not add --Ofast-compile here: NVRTC 13.0 would then optimise the process's later kernels less.
std::vector<ListedActor> list_actors(const ActorSources& sources, const KernelTarget& target,
                                     const PchFolder& pch) {
  const std::string ptx = compile_to_ptx(settled(listing_request(sources, target)), pch.path());
  std::map<std::string, ListedActor> by_name;
  std::istringstream words{ptx};
  for (std::string word; words >> word;) {
    if (word == ".func" && words >> word &&
        word.find("7ringlet6detail6listedI") != std::string::npos) {
      add_type(by_name, word.substr(0, word.find('(')), sources);
    }
  }
  std::vector<ListedActor> actors;
  actors.reserve(by_name.size());
  for (auto& [name, actor] : by_name) actors.push_back(std::move(actor));
  return actors;
}

std::vector<std::string> names_of(const std::vector<ListedActor>& actors) {
  std::vector<std::string> names;
  names.reserve(actors.size());
  for (const ListedActor& actor : actors) names.push_back(actor.name());
  return names;
}

}  // namespace ringlet::detail

// What actors' headers declare, as the host's C++ compiler sees it. Only that compiler knows every
// field of a type, so types are described and checked from its debug information.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "support/type_description.hpp"

namespace ringlet::detail {

/// The types in some actors' headers. Each description has only its name and its nodes.
struct Declarations {
  /// The actors' states. This map and the next are keyed by `canonical_name`.
  std::map<std::string, TypeDescription> states;
  /// Every type that a handler takes, sends or answers, in the form in which it travels.
  std::map<std::string, TypeDescription> messages;
  /// Every struct and enumeration of the headers that were asked for.
  std::vector<TypeDescription> definitions;

  /// Returns an actor's state if `is_state`, and otherwise a message. Null if none has that name.
  const TypeDescription* find(std::string_view name, bool is_state) const;
};

/// Reads an object file that a HostCompiler has made. Throws CompileError, with each name and
/// its place, for whatever would misbehave on a GPU or after a restore.
Declarations read_declarations(const std::filesystem::path& object,
                               const std::set<std::filesystem::path>& headers = {});

}  // namespace ringlet::detail

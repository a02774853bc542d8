// Finding the mutable variables that handlers use, of which each device would have its own copy.
#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace ringlet::detail {

/// The mutable globals, static members and static locals that the handlers and hooks in an object
/// file can reach, each with the name of one actor that does. The file must have a section for each
/// function and variable. Those of Ringlet and the standard library do not count.
std::map<std::string, std::string> variables_used_by_handlers(const std::filesystem::path& object);

}  // namespace ringlet::detail

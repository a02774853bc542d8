// NVRTC reads a source as Latin-1, and refuses a name that is not ASCII.
#pragma once

#include <string>
#include <string_view>

namespace ringlet::detail {

/// The warning that NVRTC gives for some of the escapes that `with_names_escaped` writes.
inline constexpr std::string_view escaped_name_warning = "968";

/// Spells each byte above ASCII in a name as `_u00` and its value, and each character of a literal
/// with an encoding prefix as a universal character name. Lines keep their numbers.
std::string with_names_escaped(std::string_view source);

/// Undoes that for the names in NVRTC's log or in a demangled symbol.
std::string with_names_restored(std::string_view text);

}  // namespace ringlet::detail

// Recognising C++ identifiers.
#pragma once

#include <algorithm>
#include <string_view>

namespace ringlet::detail {

/// Bytes above ASCII are left to the compiler, which knows which letters they may spell.
constexpr bool is_identifier_byte(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         static_cast<unsigned char>(c) >= 0x80;
}

constexpr bool is_identifier(std::string_view name) {
  return !name.empty() && (name[0] < '0' || name[0] > '9') &&
         std::all_of(name.begin(), name.end(), is_identifier_byte);
}

}  // namespace ringlet::detail

#pragma once

#include <bit>
#include <ringlet/pool.hpp>
#include <string>

namespace ringlet::detail {

/// Formats a key that a node has copied out.
inline std::string key_text(KeyKind kind, const u64 (&words)[sizeof(TextKey) / sizeof(u64)]) {
  if (kind == KeyKind::integer) return std::to_string(words[0]);
  // A key that was read while it was being replaced may claim any size.
  const auto text = std::bit_cast<TextKey>(words);
  return std::string{text.view().substr(0, TextKey::capacity)};
}

}  // namespace ringlet::detail

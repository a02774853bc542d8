#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace ringlet::detail {

/// Returns the text with its control characters escaped, so that an actor's text cannot forge a
/// line of the log.
inline std::string printable(std::string_view text) {
  std::string shown;
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    shown += code < 0x20 || code == 0x7F ? fmt::format("\\x{:02x}", code) : std::string(1, c);
  }
  return shown;
}

}  // namespace ringlet::detail

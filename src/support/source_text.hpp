#pragma once

#include <string_view>

namespace ringlet::detail {

/// Drops a leading UTF-8 byte order mark, which NVRTC would refuse.
constexpr std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

}  // namespace ringlet::detail

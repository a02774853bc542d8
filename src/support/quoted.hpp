#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "support/printable.hpp"

namespace ringlet::detail {

/// In quotes, as JSON and a Prometheus label both read it. Control characters are spelled out, and
/// what is no UTF-8 is replaced.
inline std::string quoted_text(std::string_view text) {
  return nlohmann::json(printable(text))
      .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace ringlet::detail

#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "support/printable.hpp"

namespace ringlet::detail {

/// Quotes a text in a form that suits both JSON and a Prometheus label. Control characters are
/// escaped, and invalid UTF-8 is replaced.
inline std::string quoted_text(std::string_view text) {
  return nlohmann::json(printable(text))
      .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace ringlet::detail

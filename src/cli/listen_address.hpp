#pragma once

#include <string>
#include <string_view>

namespace ringlet::cli {

/// Where `--listen` serves.
struct ListenAddress {
  std::string host = "127.0.0.1";  ///< A name or a number. An IPv6 address has no brackets.
  int port = 0;                    ///< Zero means any free port.

  /// Reads `PORT`, `HOST:PORT` or `[IPV6]:PORT`. Throws InvalidArgument.
  static ListenAddress parse(std::string_view text);

  /// Returns `HOST:PORT`, as in a URL.
  std::string text() const;
};

}  // namespace ringlet::cli

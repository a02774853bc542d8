#pragma once

#include <optional>
#include <string>

#include "cli/stop_request.hpp"

namespace ringlet::cli {

/// Reads standard input by lines, until it ends or a stop is requested.
class LineReader {
 public:
  static constexpr std::size_t longest_line = std::size_t{16} << 20;

  struct Line {
    std::size_t number;
    std::string text;  ///< Empty if it was too long.
    bool too_long;
  };

  explicit LineReader(const StopRequest& stop) : stop_(stop) {}

  /// Returns the next line as soon as it is whole, skipping blank ones. Throws std::system_error.
  std::optional<Line> next();

 private:
  /// Reads more input. Returns false at its end, or on a stop.
  bool fill();

  const StopRequest& stop_;
  bool ended_ = false;
  std::string buffer_;
  std::size_t taken_ = 0;
  std::size_t number_ = 0;
};

}  // namespace ringlet::cli

#pragma once

#include <optional>
#include <string>

namespace ringlet::cli {

/// Standard input by lines, until it ends or SIGINT, SIGTERM or SIGPIPE comes. Make it before any
/// thread, since it blocks those signals.
class LineReader {
 public:
  static constexpr std::size_t longest_line = std::size_t{16} << 20;

  struct Line {
    std::size_t number;
    std::string text;  ///< Empty if it was too long.
    bool too_long;
  };

  LineReader();
  ~LineReader();
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;

  /// It gives a line as soon as that is whole, and passes over blank ones.
  std::optional<Line> next();
  /// The signal that ended the input, or zero.
  int interruption() const { return interruption_; }

 private:
  /// False at the end.
  bool fill();

  int signals_;
  int interruption_ = 0;
  bool ended_ = false;
  std::string buffer_;
  std::size_t taken_ = 0;
  std::size_t number_ = 0;
};

}  // namespace ringlet::cli

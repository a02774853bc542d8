#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace example {

/// Unstated, it is a point, unless the file leaves that in doubt.
enum class DecimalMark { unstated, point, comma };

/// Reads the numbers of one column, which its errors call `noun`.
class Decimals {
 public:
  Decimals(std::string noun, DecimalMark mark) : noun_(std::move(noun)), mark_(mark) {}

  /// Throws BadLine unless it is a plain number, small enough that its square is finite.
  double read(std::string_view text, std::size_t line);

  /// Spreadsheets that separate with semicolons also write 10844 as 10.844. So for such a file it
  /// throws BadLine, unless one of the numbers has shown that a point is the decimal mark.
  void finish(char separator) const;

 private:
  void weigh_point(std::string_view text, std::size_t line);

  std::string noun_;
  DecimalMark mark_;
  bool point_is_decimal_ = false;
  std::size_t doubtful_line_ = 0;
  std::string doubtful_;
};

}  // namespace example

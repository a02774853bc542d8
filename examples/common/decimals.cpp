#include "decimals.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "csv.hpp"

namespace example {
namespace {

constexpr double max_magnitude = 1e150;

std::optional<double> number_in(std::string text, DecimalMark mark) {
  if (mark == DecimalMark::comma) {
    if (text.find('.') != std::string::npos) return std::nullopt;
    std::replace(text.begin(), text.end(), ',', '.');
  }
  constexpr std::string_view minus_sign = "\xE2\x88\x92";
  if (text.starts_with(minus_sign)) text.replace(0, minus_sign.size(), 1, '-');
  const std::size_t start = text.starts_with('+') && !text.starts_with("+-") ? 1 : 0;
  double number = 0;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data() + start, end, number);
  if (result.ec != std::errc{} || result.ptr != end || !std::isfinite(number)) return std::nullopt;
  return number;
}

}  // namespace

double Decimals::read(std::string_view text, std::size_t line) {
  if (text.empty()) throw BadLine{line, "the " + noun_ + " is missing"};
  const auto number = number_in(std::string{text}, mark_);
  if (number && std::fabs(*number) <= max_magnitude) {
    weigh_point(text, line);
    return *number;
  }
  const std::string subject = "the " + noun_ + " '" + std::string{text.substr(0, 60)} + "' ";
  if (number) throw BadLine{line, subject + "is beyond the limit of 1e150"};
  if (mark_ != DecimalMark::comma && text.find(',') != std::string_view::npos) {
    throw BadLine{line, subject +
                            "has a comma: give --decimal-comma if that is the decimal mark, or "
                            "save the file without thousands separators"};
  }
  if (mark_ == DecimalMark::comma && text.find('.') != std::string_view::npos)
    throw BadLine{line, subject + "has a point, but --decimal-comma was given"};
  throw BadLine{line, subject + "is not a plain, finite number"};
}

void Decimals::weigh_point(std::string_view text, std::size_t line) {
  const std::size_t point = text.find('.');
  if (point == std::string_view::npos) return;
  const std::size_t first = text.find_first_of("0123456789");
  if (text.size() - point != 4 || first > point || point - first > 3 || text[first] == '0') {
    point_is_decimal_ = true;
  } else if (doubtful_line_ == 0) {
    doubtful_line_ = line;
    doubtful_ = text;
  }
}

void Decimals::finish(char separator) const {
  if (separator != ';' || mark_ != DecimalMark::unstated) return;
  if (point_is_decimal_ || doubtful_line_ == 0) return;
  throw BadLine{doubtful_line_, "the point in '" + doubtful_ +
                                    "' may separate thousands: give --decimal-point if it is the "
                                    "decimal mark, or save the file without thousands separators"};
}

}  // namespace example

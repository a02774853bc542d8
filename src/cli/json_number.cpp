#include "cli/json_number.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

namespace ringlet::cli {

nlohmann::json number_from_text(const std::string& text) {
  return nlohmann::json::binary({text.begin(), text.end()});
}

std::string number_text(const nlohmann::json& number) {
  return {number.get_binary().begin(), number.get_binary().end()};
}

bool WholeNumber::fits(bool is_signed, std::uint64_t width) const {
  if (negative) return is_signed && ~bits >> (width - 1) == 0;
  return bits >> (width - 1) <= (is_signed ? 0U : 1U);
}

std::variant<WholeNumber, NotWhole> whole_number(const nlohmann::json& number) {
  std::string digits = number_text(number);
  const bool negative = digits.starts_with('-');
  digits.erase(0, negative ? 1 : 0);
  std::int64_t exponent = 0;
  if (const std::size_t e = digits.find_first_of("eE"); e != std::string::npos) {
    constexpr long long past_any_line = 1LL << 40;
    exponent = std::clamp(std::strtoll(&digits[e + 1], nullptr, 10), -past_any_line, past_any_line);
    digits.erase(e);
  }
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    exponent -= static_cast<std::int64_t>(digits.size() - point);
  }
  for (; digits.ends_with('0'); digits.pop_back()) ++exponent;
  if (digits.empty()) return WholeNumber{};
  if (exponent < 0) return NotWhole::fraction;

  constexpr std::int64_t most_digits = 20;
  digits.append(static_cast<std::size_t>(std::min(exponent, most_digits)), '0');
  std::uint64_t size = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), size).ec != std::errc{} ||
      (negative && size > std::uint64_t{1} << 63))
    return NotWhole::out_of_range;
  return WholeNumber{negative, negative ? 0 - size : size};
}

template <class Real>
std::optional<Real> real_number(const nlohmann::json& number) {
  const std::string text = number_text(number);
  // Unlike from_chars, strtof and strtod round a value that is too small to zero.
  const auto real =
      static_cast<Real>(sizeof(Real) == sizeof(float) ? double{std::strtof(text.c_str(), nullptr)}
                                                      : std::strtod(text.c_str(), nullptr));
  return std::isfinite(real) ? std::optional{real} : std::nullopt;
}

template std::optional<float> real_number(const nlohmann::json&);
template std::optional<double> real_number(const nlohmann::json&);

}  // namespace ringlet::cli

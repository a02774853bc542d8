// Numbers in JSON, read from their digits so that none is rounded on the way to its type.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <variant>

namespace ringlet::cli {

/// Makes a number as `parse_json` keeps it: its text, in a binary value. Parsing JSON gives binary
/// values in no other way.
nlohmann::json number_from_text(const std::string& text);
inline bool is_number(const nlohmann::json& value) { return value.is_binary(); }
std::string number_text(const nlohmann::json& number);

/// An integer from -2^63 to 2^64 - 1.
struct WholeNumber {
  bool negative = false;   ///< False for zero.
  std::uint64_t bits = 0;  ///< In two's complement.

  bool fits(bool is_signed, std::uint64_t width) const;
};

enum class NotWhole { fraction, out_of_range };

/// Reads an integer in any spelling, since spreadsheets and dataframes write 7 as 7.0.
std::variant<WholeNumber, NotWhole> whole_number(const nlohmann::json& number);

/// The nearest Real, or nothing if that would be infinite.
template <class Real>
std::optional<Real> real_number(const nlohmann::json& number);

}  // namespace ringlet::cli

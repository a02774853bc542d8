#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace example {

/// Input that cannot be read, at a line counted from 1.
class BadLine : public std::runtime_error {
 public:
  BadLine(std::size_t line, const std::string& problem)
      : std::runtime_error(problem), line_(line) {}

  std::size_t line() const { return line_; }

 private:
  std::size_t line_;
};

struct Record {
  std::size_t line = 0;
  std::vector<std::string> fields;  ///< Unquoted and trimmed, without the empty ones at the end.
};

/// Reads RFC 4180 records, with any of the three line endings.
class CsvReader {
 public:
  CsvReader(std::string_view text, char separator) : text_(text), separator_(separator) {}

  /// Reads the next record that is not blank; false at the end. Throws BadLine for an open quote.
  bool next(Record& record);

 private:
  std::string field();
  bool take_line_end();

  std::string_view text_;
  char separator_;
  std::size_t at_ = 0;
  std::size_t line_ = 1;
};

/// The text as one field of a comma-separated record.
std::string csv_field(std::string_view text);

}  // namespace example

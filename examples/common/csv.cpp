#include "csv.hpp"

#include <algorithm>

namespace example {
namespace {

std::string trimmed(std::string_view text) {
  constexpr std::string_view no_break_space = "\xC2\xA0";
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : {std::string_view{" "}, {"\t"}, no_break_space}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return std::string{text};
}

}  // namespace

bool CsvReader::next(Record& record) {
  record.fields.clear();
  while (record.fields.empty() && at_ < text_.size()) {
    record.line = line_;
    for (record.fields.push_back(field()); at_ < text_.size() && !take_line_end();) {
      ++at_;
      record.fields.push_back(field());
    }
    while (!record.fields.empty() && record.fields.back().empty()) record.fields.pop_back();
  }
  return !record.fields.empty();
}

bool CsvReader::take_line_end() {
  const std::string_view rest = text_.substr(at_);
  if (!rest.starts_with('\r') && !rest.starts_with('\n')) return false;
  at_ += rest.starts_with("\r\n") ? 2U : 1U;
  ++line_;
  return true;
}

std::string CsvReader::field() {
  std::string text;
  at_ = std::min(text_.find_first_not_of(' ', at_), text_.size());
  if (text_.substr(at_).starts_with('"')) {
    const std::size_t opened = line_;
    for (++at_;;) {
      if (at_ == text_.size()) throw BadLine{opened, "a quote is opened and never closed"};
      if (take_line_end()) {
        text += '\n';
      } else if (const char c = text_[at_++]; c != '"') {
        text += c;
      } else if (text_.substr(at_).starts_with('"')) {
        text += text_[at_++];
      } else {
        break;
      }
    }
  }
  const std::size_t start = at_;
  at_ = std::min(text_.find_first_of(std::string{separator_, '\r', '\n'}, at_), text_.size());
  return trimmed(text.append(text_.substr(start, at_ - start)));
}

std::string csv_field(std::string_view text) {
  if (text.find_first_of(",\"\r\n") == std::string_view::npos) return std::string{text};
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace example

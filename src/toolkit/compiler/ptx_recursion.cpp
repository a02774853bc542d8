// `has_recursion`: builds a graph of the names that each function in the PTX mentions, and looks
// for a cycle.
#include <algorithm>
#include <set>
#include <utility>

#include "support/identifier.hpp"
#include "toolkit/compiler/ptx.hpp"

namespace ringlet::detail {
namespace {

/// For each function and table, the names in its braces.
using Mentions = std::map<std::string_view, std::set<std::string_view>>;

class MentionReader {
 public:
  void read_line(std::string_view line) {
    line = line.substr(0, line.find("//"));
    // These directives end with their line.
    for (const char* directive : {".version", ".target", ".file", ".loc\t", ".loc ", ".pragma"}) {
      if (line.find(directive) != std::string_view::npos) return;
    }
    const auto in_word = [](char c) { return is_identifier_byte(c) || c == '$' || c == '.'; };
    while (!line.empty()) {
      const auto length =
          static_cast<std::size_t>(std::ranges::find_if_not(line, in_word) - line.begin());
      length == 0 ? read_sign(line[0]) : read_word(line.substr(0, length));
      line.remove_prefix(std::max<std::size_t>(length, 1));
    }
  }

  Mentions take() { return std::move(mentions_); }

 private:
  void read_sign(char sign) {
    parentheses_ += sign == '(' ? 1 : sign == ')' ? -1 : 0;
    braces_ += sign == '{' ? 1 : sign == '}' ? -1 : 0;
    if (braces_ == 0 && (sign == ';' || sign == '}')) defined_ = {};
  }

  void read_word(std::string_view word) {
    if (word[0] == '.' || (word[0] >= '0' && word[0] <= '9')) return;
    if (braces_ != 0) {
      // Only functions and tables that were declared before can be named.
      if (mentions_.contains(word)) mentions_[defined_].insert(word);
    } else if (parentheses_ == 0 && defined_.empty()) {
      mentions_[defined_ = word];
    }
  }

  Mentions mentions_;
  std::string_view defined_;
  int braces_ = 0;
  int parentheses_ = 0;
};

}  // namespace

bool has_recursion(std::string_view ptx) {
  MentionReader reader;
  while (!ptx.empty()) {
    const std::size_t end = std::min(ptx.find('\n'), ptx.size() - 1) + 1;
    reader.read_line(ptx.substr(0, end));
    ptx.remove_prefix(end);
  }
  // Remove names that lead to no remaining name, until none does. What is left leads to a cycle.
  Mentions left = reader.take();
  for (std::size_t before = 0; std::exchange(before, left.size()) != left.size();) {
    for (auto each = left.begin(); each != left.end();) {
      const bool leads_on =
          std::ranges::any_of(each->second, [&](auto name) { return left.contains(name); });
      each = leads_on ? std::next(each) : left.erase(each);
    }
  }
  return !left.empty();
}

}  // namespace ringlet::detail

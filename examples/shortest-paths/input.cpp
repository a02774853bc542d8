#include "input.hpp"

#include <algorithm>
#include <array>

#include "../common/table.hpp"

namespace shortest_paths {
namespace {

using example::BadLine;
using example::is_named;
using example::Record;

struct Line {
  std::size_t number = 0;
  char separator = ' ';
  std::vector<std::string_view> fields;
};

constexpr std::string_view blanks = " \t";

std::string quote(std::string_view field) {
  constexpr std::size_t longest = 60;
  return std::string{"'"}.append(field.substr(0, longest)).append("'");
}

std::string_view trim(std::string_view text, std::string_view junk) {
  text.remove_prefix(std::min(text.find_first_not_of(junk), text.size()));
  return text.substr(0, text.find_last_not_of(junk) + 1);
}

/// Removes and returns what stands before the first of `ends`, and drops that character.
std::string_view take_until(std::string_view& text, std::string_view ends) {
  const std::string_view taken = text.substr(0, text.find_first_of(ends));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

bool is_comment(std::string_view text) { return text.starts_with('#') || text.starts_with('%'); }

/// Only the separator after the first field splits a line, so the comma in `1 2 0,5` does not.
void split(std::string_view text, Line& line) {
  line.fields.clear();
  text = trim(text.substr(0, std::min(text.find(" #"), text.find("\t#"))), blanks);
  if (is_comment(text)) return;
  const std::string_view after_first =
      trim(text.substr(std::min(text.find_first_of(" \t,;|"), text.size())), blanks);
  const std::string_view separators =
      after_first.find_first_of(",;|") == 0 ? after_first.substr(0, 1) : blanks;
  line.separator = separators[0];
  for (; !text.empty(); text = trim(text, blanks))
    line.fields.push_back(trim(take_until(text, separators), " \t\""));
  while (!line.fields.empty() && line.fields.back().empty()) line.fields.pop_back();
}

/// Calls `take` for each line that has fields.
void for_each_line(std::string_view text, const std::function<void(const Line&)>& take) {
  Line line;
  while (!text.empty()) {
    std::string_view rest = take_until(text, "\n");
    do {
      ++line.number;
      // Its line of sizes would pass for an edge.
      if (rest.starts_with("%%MatrixMarket"))
        throw BadLine{line.number, "a Matrix Market file; remove this line and the line of sizes"};
      split(take_until(rest, "\r"), line);
      if (!line.fields.empty()) take(line);
    } while (!rest.empty());
  }
}

std::uint64_t id_in(std::string_view field, std::size_t line) {
  if (const auto id = parse<std::uint64_t>(field)) return *id;
  // A column that was once of floats. Past 2^53, those have lost digits.
  if (field.ends_with(".0")) {
    const auto id = parse<std::uint64_t>(field.substr(0, field.size() - 2));
    if (id && *id < 1ULL << 53) return *id;
  }
  throw BadLine{line, "the vertex " + quote(field) + " is not a whole number from 0 to 2^64 - 1"};
}

/// Whether it starts with two numbers, whatever separates them.
bool is_edge(const Record& record) {
  Line line;
  split(record.fields[0], line);
  line.fields.insert(line.fields.end(), record.fields.begin() + 1, record.fields.end());
  return line.fields.size() > 1 && parse<double>(line.fields[0]) && parse<double>(line.fields[1]);
}

class LinkReader {
 public:
  explicit LinkReader(example::DecimalMark mark) : weights_("weight", mark) {}

  std::vector<Link> read(std::string_view text) {
    if (auto table = example::find_table(text, names_, is_edge)) {
      read_table(*table);
    } else {
      for_each_line(text, [this](const Line& line) { read_line(line); });
    }
    weights_.finish(separator_);
    return std::move(links_);
  }

 private:
  using Cells = std::array<std::string_view, 3>;

  void read_table(example::Table& table) {
    separator_ = table.separator;
    // In a column of labels, '#12' is a label.
    const bool has_comments = std::ranges::min(table.columns) == 0;
    for (Record row; table.next(row);) {
      if (has_comments && is_comment(row.fields[0])) continue;
      add({table.cell(row, 0), table.cell(row, 1), table.cell(row, 2)}, row.line);
    }
  }

  void read_line(const Line& line) {
    const auto& fields = line.fields;
    separator_ = line.separator;
    if (fields.size() == 3 && is_header({fields[0], fields[1], fields[2]})) return;
    if (fields[0].find_first_of("0123456789+-") != 0 && !fields[0].empty()) {
      throw BadLine{line.number, "the line starts with " + quote(fields[0]) +
                                     ", and no header names the columns 'from', 'to' and 'weight'"};
    }
    if (fields.size() != 3) {
      const char* cause = fields.size() == 2   ? ": the weight is missing"
                          : fields.size() == 4 ? ": an extra column or a decimal comma"
                                               : "";
      throw BadLine{line.number, "expected 3 fields, 'from to weight', but found " +
                                     std::to_string(fields.size()) + cause};
    }
    add({fields[0], fields[1], fields[2]}, line.number);
  }

  bool is_header(const Cells& cells) const { return std::ranges::equal(cells, names_, is_named); }

  void add(const Cells& cells, std::size_t line) {
    // Files that were joined each bring theirs.
    if (is_header(cells)) return;
    const Link link{id_in(cells[0], line), id_in(cells[1], line), weights_.read(cells[2], line)};
    if (link.weight < 0) throw BadLine{line, "the weight " + quote(cells[2]) + " is negative"};
    links_.push_back(link);
  }

  std::vector<example::Names> names_{{"from", "source", "src"},
                                     {"to", "target", "dst", "destination"},
                                     {"weight", "cost", "distance", "length"}};
  example::Decimals weights_;
  char separator_ = ' ';
  std::vector<Link> links_;
};

}  // namespace

std::vector<Link> read_links(const std::string& file, example::DecimalMark mark) {
  std::vector<Link> links;
  example::parse_file(file, [&](std::string_view text) {
    links = LinkReader{mark}.read(example::checked_text(text));
  });
  return links;
}

std::vector<std::uint64_t> read_ids(const std::string& file) {
  std::vector<std::uint64_t> ids;
  example::parse_file(file, [&](std::string_view text) {
    for_each_line(example::checked_text(text), [&](const Line& line) {
      if (line.fields.size() != 1) throw BadLine{line.number, "expected one vertex on the line"};
      if (!is_named(line.fields[0], {"id", "vertex"}))
        ids.push_back(id_in(line.fields[0], line.number));
    });
  });
  return ids;
}

}  // namespace shortest_paths

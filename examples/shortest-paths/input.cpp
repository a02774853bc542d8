#include "input.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <functional>
#include <stdexcept>

namespace shortest_paths {
namespace {

using Fields = std::vector<std::string_view>;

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

/// Only the separator after the first field splits a line, so the comma in `1 2 0,5` does not.
void split(std::string_view line, Fields& fields) {
  fields.clear();
  line = trim(take_until(line, "#"), blanks);
  if (line.starts_with('%')) return;
  const std::string_view after_first =
      trim(line.substr(std::min(line.find_first_of(" \t,;|"), line.size())), blanks);
  const std::string_view separators =
      after_first.find_first_of(",;|") == 0 ? after_first.substr(0, 1) : blanks;
  for (; !line.empty(); line = trim(line, blanks)) {
    fields.push_back(trim(take_until(line, separators), " \t\""));
  }
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
}

/// Calls `take` for each line that has fields, and adds the file and the line to what it throws.
void for_each_row(const std::string& file, const std::function<void(const Fields&)>& take) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::ifstream in{file, std::ios::binary};
  std::size_t number = 0;
  Fields fields;
  try {
    for (std::string text; std::getline(in, text);) {
      std::string_view rest = text;
      if (rest.starts_with(byte_order_mark)) rest.remove_prefix(byte_order_mark.size());
      do {
        ++number;
        const std::string_view line = take_until(rest, "\r");
        if (line.find('\0') != std::string_view::npos) {
          throw std::runtime_error{"the line has zero bytes in it; save the file as UTF-8 text"};
        }
        // Its line of sizes would pass for an edge.
        if (line.starts_with("%%MatrixMarket")) {
          throw std::runtime_error{"a Matrix Market file; remove this line and the line of sizes"};
        }
        split(line, fields);
        if (!fields.empty()) take(fields);
      } while (!rest.empty());
    }
  } catch (const std::runtime_error& error) {
    throw std::runtime_error{file + ":" + std::to_string(number) + ": " + error.what()};
  }
  if (!in.eof()) throw std::runtime_error{file + ": " + std::strerror(errno)};
}

bool is_named(std::string_view field, std::initializer_list<std::string_view> names) {
  return std::any_of(names.begin(), names.end(), [&](std::string_view name) {
    return std::equal(field.begin(), field.end(), name.begin(), name.end(),
                      [](unsigned char a, char b) { return std::tolower(a) == b; });
  });
}

/// Only known names count, since others might put the columns in another order.
bool is_header(const Fields& fields) {
  return fields.size() == 3 && is_named(fields[0], {"from", "source", "src"}) &&
         is_named(fields[1], {"to", "target", "dst", "destination"}) &&
         is_named(fields[2], {"weight", "cost", "distance", "length"});
}

std::uint64_t id_in(std::string_view field) {
  if (const auto id = parse<std::uint64_t>(field)) return *id;
  throw std::runtime_error{"the vertex " + quote(field) +
                           " is not a whole number from 0 to 2^64 - 1"};
}

double weight_in(std::string_view field) {
  // Far enough below the largest double that no path's sum overflows.
  constexpr double max_weight = 1e150;
  const auto weight = parse<double>(field.substr(field.starts_with('+') ? 1 : 0));
  if (weight && *weight >= 0 && *weight <= max_weight) return *weight;
  const std::string subject = "the weight " + quote(field);
  if (weight && *weight < 0) throw std::runtime_error{subject + " is negative"};
  if (field.find(',') != std::string_view::npos) {
    throw std::runtime_error{subject + " has a comma; use a decimal point, and no other separator"};
  }
  throw std::runtime_error{subject + " is not a number from 0 to 1e150"};
}

Link link_in(const Fields& fields) {
  if (fields[0].find_first_of("0123456789+-") != 0 && !fields[0].empty()) {
    throw std::runtime_error{"the line starts with " + quote(fields[0]) +
                             ", and is not an edge, a # comment or the header 'from to weight'"};
  }
  if (fields.size() == 3) return {id_in(fields[0]), id_in(fields[1]), weight_in(fields[2])};
  const std::string problem =
      "expected 3 fields, 'from to weight', but found " + std::to_string(fields.size());
  if (fields.size() == 2) throw std::runtime_error{problem + ": the weight is missing"};
  if (fields.size() == 4)
    throw std::runtime_error{problem + ": an extra column or a decimal comma"};
  throw std::runtime_error{problem};
}

}  // namespace

std::vector<Link> read_links(const std::string& file) {
  std::vector<Link> links;
  for_each_row(file, [&](const Fields& fields) {
    if (!is_header(fields)) links.push_back(link_in(fields));
  });
  return links;
}

std::vector<std::uint64_t> read_ids(const std::string& file) {
  std::vector<std::uint64_t> ids;
  for_each_row(file, [&](const Fields& fields) {
    if (fields.size() != 1) throw std::runtime_error{"expected one vertex on the line"};
    if (!is_named(fields[0], {"id", "vertex"})) ids.push_back(id_in(fields[0]));
  });
  return ids;
}

}  // namespace shortest_paths

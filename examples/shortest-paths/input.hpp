#pragma once

#include <charconv>
#include <string>
#include <string_view>

#include "../common/decimals.hpp"
#include "graph.hpp"

namespace shortest_paths {

/// The number, if it is the whole of the text and fits the type.
template <class Number>
std::optional<Number> parse(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

/// Read a table of edges or `from to weight` lines, and lines of one id. Both throw
/// std::runtime_error, whose text starts with the file and the line.
std::vector<Link> read_links(const std::string& file, example::DecimalMark mark);
std::vector<std::uint64_t> read_ids(const std::string& file);

}  // namespace shortest_paths

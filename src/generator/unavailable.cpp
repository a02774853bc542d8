#include "generator/unavailable.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <sstream>
#include <utility>

namespace ringlet::detail {
namespace {

struct Advice {
  std::string_view names;  ///< Separated by spaces.
  std::string_view instead;
};

constexpr std::string_view host_only = "put host-only code under #ifndef __CUDACC_RTC__";

constexpr Advice header_advice[] = {
    {"vector valarray stack", "use ringlet::Vector, from <ringlet/containers.hpp>"},
    {"string",
     "use ringlet::Text, std::string_view, or ringlet::String from <ringlet/containers.hpp>"},
    {"map set unordered_map unordered_set", "use ringlet::HashMap, from <ringlet/containers.hpp>"},
    {"deque list forward_list", "use ringlet::Deque, from <ringlet/containers.hpp>"},
    {"queue", "use ringlet::Deque or ringlet::PriorityQueue, from <ringlet/containers.hpp>"},
    {"iostream ostream istream iosfwd iomanip sstream fstream format print", "use ctx.log"},
    {"memory memory_resource", "keep values in the state, in a container or in a ringlet::Buffer"},
    {"any", "use std::variant"},
    {"ringlet/ringlet.hpp", "include <ringlet/actor.hpp>"},
    {"exception stdexcept system_error", "a handler cannot throw, so use ctx.refuse"},
    {"atomic condition_variable future mutex shared_mutex thread",
     "an actor handles one message at a time, and needs no locks"},
    {"ctime time.h", "use ctx.now()"},
    {"ranges", "use loops, or the std::ranges algorithms of <algorithm>"},
    {"charconv cerrno errno.h filesystem locale regex typeindex typeinfo",
     "do that work on the host"}};

constexpr Advice name_advice[] = {
    {"bind function", "use a lambda"},
    {"rand srand", "keep a ringlet::Random, from <ringlet/random.hpp>, in the state"},
    {"random_device", "keep a ringlet::Random, from <ringlet/random.hpp>, in the state"},
    {"discrete_distribution piecewise_constant_distribution piecewise_linear_distribution",
     "it allocates, so search an array of cumulative weights with std::upper_bound"},
    {"qsort", "use std::sort"},
    {"bsearch", "use std::lower_bound"},
    {"strtok", "use std::string_view"},
    {"atof strtod strtof", "parse the number on the host"}};

std::optional<std::string_view> advice_for(std::span<const Advice> table, std::string_view name) {
  for (const Advice& advice : table) {
    if (fmt::format(" {} ", advice.names).find(fmt::format(" {} ", name)) != std::string::npos)
      return advice.instead;
  }
  return std::nullopt;
}

/// Returns what stands between `start` and the next quote, or an empty string.
std::string quoted_after(const std::string& line, std::string_view start) {
  const std::size_t at = line.find(start);
  if (at == std::string::npos) return {};
  return line.substr(at + start.size(), line.find('"', at + start.size()) - at - start.size());
}

bool is_eigens(std::string_view path) {
  return path.starts_with("Eigen/") || path.find("/Eigen/") != std::string_view::npos;
}

/// Returns "file(line): " for the user's own #include of Eigen, or an empty string.
std::string place_that_includes_eigen(const ActorSources& sources) {
  for (const auto& [path, text] : sources.headers) {
    if (is_eigens(path)) continue;
    std::istringstream lines{text};
    int number = 1;
    for (std::string line; std::getline(lines, line); ++number) {
      if (line.starts_with('#') && line.find("Eigen/") != std::string::npos)
        return fmt::format("{}({}): ", path, number);
    }
  }
  return {};
}

std::string explain_header(const std::string& place, const std::string& header,
                           const ActorSources& sources) {
  if (is_eigens(header) || is_eigens(place)) {
    return fmt::format(
        "{}error: Eigen is not available to a handler, as it needs the heap and streams; use glm "
        "or std::array, or {}",
        place_that_includes_eigen(sources), host_only);
  }
  if (const auto instead = advice_for(header_advice, header)) {
    return fmt::format("{}error: <{}> is not available to a handler; {}, or {}", place, header,
                       *instead, host_only);
  }
  return fmt::format(
      "{}error: cannot open source file \"{}\", which is neither on the include path nor a "
      "standard header that Ringlet's docs/cpp.md lists; {}",
      place, header, host_only);
}

}  // namespace

std::optional<std::string> explain_unavailable(const std::string& log,
                                               const ActorSources& sources) {
  std::optional<std::string> explained;
  bool is_first = true;
  std::istringstream lines{log};
  for (std::string line; std::getline(lines, line);) {
    const std::size_t end = std::min(line.find("): error"), line.find("): catastrophic error"));
    if (end == std::string::npos) continue;
    const std::string place = line.substr(0, end + 3);
    // A missing header ends the compilation, so it matters more than the errors before it.
    if (const std::string header = quoted_after(line, "cannot open source file \"");
        !header.empty())
      return explain_header(place, header, sources);
    if (!std::exchange(is_first, false)) continue;
    for (const std::string_view start : {"namespace \"std\" has no member \"", "identifier \""}) {
      const std::string name = quoted_after(line, start);
      if (const auto instead = advice_for(name_advice, name))
        explained = fmt::format("{}error: std::{} is not available to a handler; {}", place, name,
                                *instead);
    }
  }
  return explained;
}

}  // namespace ringlet::detail

// `ringlet new`: writes a small project from the templates below.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ringlet/error.hpp>

#include "cli/commands.hpp"
#include "support/files.hpp"
#include "support/printable.hpp"

namespace ringlet::cli {
namespace {

constexpr std::string_view cmake_template = R"(cmake_minimum_required(VERSION 3.25)
project({name} LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# The hint is the Ringlet that made this project. -Dringlet_ROOT=PREFIX chooses another.
find_package(ringlet REQUIRED HINTS "{prefix}")

add_executable({name} main.cpp)
target_link_libraries({name} PRIVATE ringlet::ringlet)
ringlet_add_actors({name} counter.hpp)

enable_testing()
add_executable({name}-test counter_test.cpp)
target_link_libraries({name}-test PRIVATE ringlet::ringlet)
add_test(NAME counter COMMAND {name}-test)
)";

constexpr std::string_view header_text = R"(#pragma once

#include <cstdint>
#include <ringlet/actor.hpp>

struct Add {
  std::int64_t amount;
  RINGLET_FIELDS(amount);  // Only JSON and MessagePack need the names.
};
struct Total {};
struct Alert {
  std::uint32_t index;
  std::int64_t total;
};
struct Watch {
  std::int64_t limit;
  ringlet::Recipient<Alert> listener;
};

// The same code runs on the GPU and on the CPU.
struct Counter {
  std::int64_t total = 0;
  Watch watch{};

  void on(Watch wish) { watch = wish; }

  void on(ringlet::Context<Counter>& ctx, Add add) {
    total += add.amount;
    if (watch.listener && total > watch.limit) ctx.tell(watch.listener, Alert{ctx.index(), total});
  }

  // The return value answers an ask.
  std::int64_t on(Total) const { return total; }
};
RINGLET_ACTOR(Counter, Watch, Add, Total);
)";

constexpr std::string_view main_text = R"(#include <iostream>
#include <ringlet/ringlet.hpp>

#include "counter.hpp"

int main() {
  ringlet::System system;  // The first GPU, else the CPU.
  const ringlet::Group<Counter> counters = system.spawn<Counter>(1'000'000);

  system.broadcast(counters, Add{2});
  system.tell(counters[42], Add{3});
  std::cout << "counter 42 reached " << system.ask(counters[42], Total{}).get() << " on "
            << system.device_name() << '\n';
}
)";

constexpr std::string_view test_text = R"(#include <iostream>
#include <ringlet/testing.hpp>

#include "counter.hpp"

int main() {
  ringlet::Harness<Counter> counter;
  counter.tell(Watch{3, counter.recipient<Alert>()});
  counter.tell(Add{2});
  counter.tell(Add{3});

  const auto alerts = counter.sent<Alert>();
  if (counter.state().total == 5 && alerts.size() == 1 && alerts[0].message.total == 5) return 0;
  std::cerr << "expected a total of 5 and one alert\n";
  return 1;
}
)";

void check_name(const std::string& name) {
  constexpr std::array reserved{"all",           "clean",      "help",          "install",
                                "test",          "package",    "ringlet",       "edit_cache",
                                "rebuild_cache", "CMakeFiles", "Testing",       "Makefile",
                                "depend",        "preinstall", "package_source"};
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-';
  };
  if (name.empty() || name.size() > 100 || name[0] == '-' || !std::ranges::all_of(name, is_plain)) {
    throw InvalidArgument{
        fmt::format("'{}' cannot name a project: use up to 100 letters, digits, - and _",
                    detail::printable(name))};
  }
  if (std::ranges::find(reserved, name) != reserved.end())
    throw InvalidArgument{
        fmt::format("'{}' cannot name a project, since its build needs that name", name)};
}

/// Escapes a text for a quoted CMake argument.
std::string for_cmake(const std::string& text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view{"\\\"$;"}.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

}  // namespace

void new_project(const std::filesystem::path& given) {
  const std::filesystem::path folder = (absolute(given) / "").lexically_normal().parent_path();
  const std::string name = folder.filename();
  check_name(name);
  if (exists(folder) && !(is_directory(folder) && is_empty(folder)))
    throw InvalidArgument{given.string() + " exists, and is not an empty folder"};
  create_directories(folder);
  detail::replace_file(
      folder / "CMakeLists.txt",
      fmt::format(cmake_template, fmt::arg("name", name), fmt::arg("prefix", for_cmake(prefix()))));
  detail::replace_file(folder / "counter.hpp", header_text);
  detail::replace_file(folder / "main.cpp", main_text);
  detail::replace_file(folder / "counter_test.cpp", test_text);
  detail::replace_file(folder / ".gitignore", "/build/\n");
  fmt::print(
      "Made {}. In that folder:\n\n"
      "  cmake -B build && cmake --build build --parallel\n"
      "  build/{}\n"
      "  ctest --test-dir build\n",
      detail::printable(given.string()), name);
}

}  // namespace ringlet::cli

// The command line of the examples that generate their own input.
#pragma once

#include <charconv>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <set>
#include <string>
#include <string_view>

#include "anywhere.hpp"

namespace example {

struct Program {
  const char* name;
  const char* usage;
  std::set<std::string_view> options{};  ///< Besides --help.
};

struct Arguments {
  std::uint64_t seed = 1;
  std::string_view checkpoint;
  std::string_view picture;
  std::set<std::string_view> given;
};

inline bool parse(std::string_view text, std::uint64_t& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size();
}

/// Calls `run(arguments)`, and gives the exit status: 1 if it throws, and 2 for a bad argument.
template <class Run>
int execute(const Program& program, int argc, char** argv, Run run) try {
  Arguments arguments;
  for (int i = 1; i < argc; ++i) {
    const std::string_view word = argv[i];
    if (word == "--help" || word == "-h") {
      std::fputs(program.usage, stdout);
      return 0;
    }
    const char* problem = program.options.contains(word) ? nullptr : "is not an option";
    if (problem == nullptr && word == "--seed") {
      ++i;
      if (i == argc || !parse(argv[i], arguments.seed)) problem = "needs a whole number";
    } else if (problem == nullptr && (word == "--checkpoint" || word == "--picture")) {
      std::string_view& file = word == "--picture" ? arguments.picture : arguments.checkpoint;
      if (++i < argc) file = argv[i];
      if (file.empty()) problem = "needs a file";
    }
    if (problem != nullptr) {
      std::fprintf(stderr, "%s: %s %s\n%s", program.name, std::string{word}.c_str(), problem,
                   program.usage);
      return 2;
    }
    arguments.given.insert(word);
  }
  return run_anywhere([&] {
    run(arguments);
    return 0;
  });
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", program.name, error.what());
  return 1;
}

}  // namespace example

// The command line of the examples that can generate their own input.
#pragma once

#include <charconv>
#include <cstdint>
#include <cstdio>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "anywhere.hpp"

namespace example {

struct Program {
  const char* name;
  const char* usage;
  /// Besides --help. One that takes a value says so, as in "--seed N" or "--picture FILE".
  std::set<std::string_view> options{};
  std::vector<std::string_view> operands{};  ///< The names of those that it needs.
};

struct BadArgument : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Its functions throw BadArgument.
class Arguments {
 public:
  std::map<std::string_view, std::string_view> given;  ///< The options, with their values.

  Arguments(const Program& program, const std::vector<std::string_view>& words)
      : program_(program) {
    for (auto word = words.begin(); word != words.end(); ++word) {
      const std::string name{*word};
      const bool takes_number = program.options.contains(name + " N");
      if (takes_number || program.options.contains(name + " FILE")) {
        if (word + 1 == words.end() || word[1].empty())
          throw BadArgument{name + (takes_number ? " needs a whole number" : " needs a file")};
        given[word[0]] = word[1];
        if (takes_number) number(name, 0);
        ++word;
      } else if (program.options.contains(name) && name.find(' ') == std::string::npos) {
        given[*word] = {};
      } else if (name.starts_with("--") || operands_.size() == program.operands.size()) {
        throw BadArgument{name + " is not an option"};
      } else {
        operands_.push_back(*word);
      }
    }
    if (operands_.size() < program.operands.size())
      throw BadArgument{std::string{program.operands[operands_.size()]} + " is missing"};
  }

  std::uint64_t number(std::string_view option, std::uint64_t otherwise, std::uint64_t least = 0,
                       std::uint64_t most = UINT64_MAX) const {
    return given.contains(option) ? parse(option, given.at(option), least, most) : otherwise;
  }
  /// Empty if the option was not given.
  std::string file(std::string_view option) const {
    return std::string{given.contains(option) ? given.at(option) : ""};
  }
  std::uint64_t operand(std::size_t i, std::uint64_t least, std::uint64_t most) const {
    return parse(program_.operands[i], operands_[i], least, most);
  }
  std::uint64_t seed() const { return number("--seed", 1); }

 private:
  static std::uint64_t parse(std::string_view name, std::string_view text, std::uint64_t least,
                             std::uint64_t most) {
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error == std::errc{} && end == text.data() + text.size() && number >= least &&
        number <= most)
      return number;
    const std::string range = " from " + std::to_string(least) + " to " + std::to_string(most);
    throw BadArgument{std::string{name} + " needs a whole number" +
                      (most != UINT64_MAX ? range : "")};
  }

  const Program& program_;
  std::vector<std::string_view> operands_;
};

/// Calls `run(arguments)`, and gives the exit status: 1 if it throws, and 2 for a bad argument.
template <class Run>
int execute(const Program& program, int argc, char** argv, Run run) try {
  const std::vector<std::string_view> words(argv + 1, argv + argc);
  for (const std::string_view word : words) {
    if (word != "--help" && word != "-h") continue;
    std::fputs(program.usage, stdout);
    return 0;
  }
  const Arguments arguments{program, words};
  return run_anywhere([&] {
    run(arguments);
    return 0;
  });
} catch (const BadArgument& error) {
  std::fprintf(stderr, "%s: %s\n%s", program.name, error.what(), program.usage);
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", program.name, error.what());
  return 1;
}

}  // namespace example

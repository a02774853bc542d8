// The members of the public error types that are not inline.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <ringlet/error.hpp>

#include "support/printable.hpp"

namespace ringlet {
namespace {

struct PlaceInSource {
  std::string_view file;
  unsigned line = 0;
};

/// Finds the first line of the form `file(line): error` or `file:line:column: error`.
PlaceInSource first_error_in(std::string_view log) {
  const std::size_t end =
      std::min({log.find(": error"), log.find(": catastrophic error"), log.find(": fatal error")});
  if (end == std::string_view::npos) return {};
  std::string_view where = log.substr(0, end);
  where.remove_prefix(where.rfind('\n') + 1);
  if (!where.ends_with(')')) where = where.substr(0, where.rfind(':'));
  const std::size_t before_line = where.find_last_of("(:");
  if (before_line == std::string_view::npos) return {};
  unsigned line = 0;
  std::from_chars(where.data() + before_line + 1, where.data() + where.size(), line);
  return {line != 0 ? where.substr(0, before_line) : "", line};
}

}  // namespace

std::string_view CompileError::file() const noexcept { return first_error_in(log()).file; }

unsigned CompileError::line() const noexcept { return first_error_in(log()).line; }

ActorFailed::ActorFailed(const std::string& where, std::int32_t code, std::string_view text)
    : Error(fmt::format("{} with code {}: {}", where, code, detail::printable(text))),
      code_(code),
      text_(text) {}

MalformedMessage::MalformedMessage(std::size_t offset, std::string_view problem)
    : Undeliverable(fmt::format("malformed MessagePack at byte {}: {}", offset, problem),
                    DeadLetterReason::malformed),
      offset_(offset) {}

}  // namespace ringlet

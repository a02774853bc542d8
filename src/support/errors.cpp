#include <fmt/core.h>

#include <charconv>
#include <ringlet/error.hpp>

#include "support/printable.hpp"

namespace ringlet {
namespace {

struct PlaceInSource {
  std::string_view file;
  unsigned line = 0;
};

/// From the first line of the form `file(line): error`.
PlaceInSource first_error_in(std::string_view log) {
  const std::size_t close = std::min(log.find("): error"), log.find("): catastrophic error"));
  if (close == std::string_view::npos) return {};
  const std::size_t start = log.rfind('\n', close) + 1;
  const std::size_t open = log.rfind('(', close);
  if (open == std::string_view::npos || open < start) return {};
  PlaceInSource place{log.substr(start, open - start)};
  std::from_chars(log.data() + open + 1, log.data() + close, place.line);
  return place;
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

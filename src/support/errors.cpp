#include <fmt/core.h>

#include <ringlet/error.hpp>

#include "support/printable.hpp"

namespace ringlet {

ActorFailed::ActorFailed(const std::string& where, std::int32_t code, std::string_view text)
    : Error(fmt::format("{} with code {}: {}", where, code, detail::printable(text))),
      code_(code),
      text_(text) {}

MalformedMessage::MalformedMessage(std::size_t offset, std::string_view problem)
    : Undeliverable(fmt::format("malformed MessagePack at byte {}: {}", offset, problem),
                    DeadLetterReason::malformed),
      offset_(offset) {}

}  // namespace ringlet

#pragma once

#include <cstdint>

namespace ringlet {

/// Why an accepted message was not handled. Later releases may add reasons.
enum class DeadLetterReason : std::uint8_t {
  no_receiver,    ///< A null, stale or foreign address, or an answer that nobody waits for.
  out_of_memory,  ///< A limit in the options, or the capacity of a keyed group or a topic.
  inbox_full,     ///< Dropped under an inbox's own capacity and policy.
  cancelled,      ///< Still queued when a shutdown stopped handling messages.
  malformed,      ///< Its MessagePack could not be read as the message's type.
};

/// Dead letters since the system started.
struct DeadLetters {
  std::uint64_t no_receiver = 0;
  std::uint64_t out_of_memory = 0;
  std::uint64_t inbox_full = 0;
  std::uint64_t cancelled = 0;
  std::uint64_t malformed = 0;

  constexpr std::uint64_t total() const {
    return no_receiver + out_of_memory + inbox_full + cancelled + malformed;
  }
};

}  // namespace ringlet

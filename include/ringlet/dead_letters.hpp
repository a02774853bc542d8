/// @file
/// The reasons for which a message may go unhandled, and the counts of such messages.
#pragma once

#include <cstdint>

namespace ringlet {

/// Why an accepted message was not handled. Later releases may add reasons.
///
/// See [Losses and dead letters](docs/losses.md).
enum class DeadLetterReason : std::uint8_t {
  /// The address was null, stale or another system's, or nobody waited for the answer.
  no_receiver,
  /// It met a limit in the options, or the capacity of a pool, a keyed group or a topic.
  out_of_memory,
  inbox_full,  ///< A full inbox dropped it, as its policy says.
  cancelled,   ///< It was still queued when a shutdown stopped handling messages.
  malformed,   ///< Its MessagePack could not be read as the message's type.
};

/// The number of dead letters for each reason since the system started, losses included.
///
/// `System::dead_letters` gives it.
struct DeadLetters {
  std::uint64_t no_receiver = 0;    ///< The count for `DeadLetterReason::no_receiver`.
  std::uint64_t out_of_memory = 0;  ///< The count for `DeadLetterReason::out_of_memory`.
  std::uint64_t inbox_full = 0;     ///< The count for `DeadLetterReason::inbox_full`.
  std::uint64_t cancelled = 0;      ///< The count for `DeadLetterReason::cancelled`.
  std::uint64_t malformed = 0;      ///< The count for `DeadLetterReason::malformed`.

  /// The sum of all the counts.
  constexpr std::uint64_t total() const {
    return no_receiver + out_of_memory + inbox_full + cancelled + malformed;
  }
};

}  // namespace ringlet

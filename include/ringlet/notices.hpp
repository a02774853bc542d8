// The messages that Ringlet itself sends. An actor lists those it wants in its RINGLET_ACTOR.
#pragma once

#include <cstdint>
#include <ringlet/address.hpp>
#include <ringlet/dead_letters.hpp>
#include <ringlet/text.hpp>
#include <ringlet/time.hpp>

namespace ringlet {

/// What a handler gave to `Context::fail`. For a malformed message, the offset and the reason.
struct Failure {
  std::int32_t code = 0;
  Text<59> text;
};

enum class EndCause : std::uint8_t {
  stopped,
  failed,
  expired,
  absent,  ///< It had already ended when the monitor reached it.
};

/// To a monitor, once.
struct Ended {
  AnyRef actor;
  EndCause cause = EndCause::stopped;
  Failure failure;
};

/// To the receiver given to `System::report_dead_letters`.
struct DeadLetter {
  AnyRef receiver;  ///< Null where it is not known, or was no actor.
  std::uint64_t count = 0;
  DeadLetterReason reason = DeadLetterReason::no_receiver;
  std::uint8_t message_index = 0;  ///< Its place in the receiver's RINGLET_ACTOR.
};

/// To a graph that `gpu::serve` has registered.
struct StartGraph {};

/// Its answer, once the graph has finished.
struct GraphDone {
  Duration gpu_time{};
};

/// How an actor's request ended.
enum class Outcome : std::uint8_t { answered, timed_out, failed, undeliverable };

/// The tag of a request that was given none.
struct NoTag {};

/// The end of `Context::ask`. Exactly one comes for each request.
template <class R, class Tag = NoTag>
struct Answer {
  Outcome outcome = Outcome::answered;
  DeadLetterReason reason = DeadLetterReason::no_receiver;  ///< If it was undeliverable.
  Failure failure;
  Tag tag{};
  R value{};

  constexpr explicit operator bool() const { return outcome == Outcome::answered; }
};

template <class Tag>
struct Answer<void, Tag> {
  Outcome outcome = Outcome::answered;
  DeadLetterReason reason = DeadLetterReason::no_receiver;
  Failure failure;
  Tag tag{};

  constexpr explicit operator bool() const { return outcome == Outcome::answered; }
};

}  // namespace ringlet

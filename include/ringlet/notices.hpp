/// @file
/// The messages that Ringlet itself sends or takes.
///
/// An actor that is to receive one lists it in its `RINGLET_ACTOR`, like any other message.
#pragma once

#include <cstdint>
#include <ringlet/address.hpp>
#include <ringlet/dead_letters.hpp>
#include <ringlet/text.hpp>
#include <ringlet/time.hpp>

namespace ringlet {

/// The error that a handler gave to `Context::fail` or `Context::refuse`.
///
/// It also describes a malformed message, and an exception that a service threw.
struct Failure {
  /// The handler's code, the offset at which a message is malformed, or -1 for a service's
  /// exception.
  std::int32_t code = 0;
  Text<59> text;  ///< What went wrong, cut at 59 bytes.
};

/// Why an actor ended.
enum class EndCause : std::uint8_t {
  stopped,  ///< It stopped itself, or was told to stop.
  failed,   ///< It failed, and neither resumed nor restarted.
  expired,  ///< It was keyed, and handled no message for `KeyedOptions::expire_after`.
  absent,   ///< It had already ended, or did not exist, when the monitor reached it.
};

/// The message that tells a monitor that its actor has ended. It comes once for each monitor.
///
/// See `Context::monitor` and [Monitors](docs/lifecycle.md#monitors).
struct Ended {
  AnyRef actor;                        ///< The actor that ended. It compares with any `Ref`.
  EndCause cause = EndCause::stopped;  ///< Why it ended.
  Failure failure;                     ///< Its error, if the cause is `EndCause::failed`.
};

/// The report of dead letters that goes to the receiver given to `System::report_dead_letters`.
///
/// Those for lack of memory, and those that arise on the host, come in sums with a null receiver.
/// See [Handling them yourself](docs/losses.md#handling-them-yourself).
struct DeadLetter {
  /// The actor that the messages were for. It is null if that is unknown, or was not an actor.
  AnyRef receiver;
  std::uint64_t count = 0;  ///< How many messages this report stands for.
  DeadLetterReason reason = DeadLetterReason::no_receiver;  ///< Why they were not handled.
  /// The position of their type among the messages of the receiver's `RINGLET_ACTOR`, from zero.
  std::uint8_t message_index = 0;
};

/// The message that runs a graph which `gpu::serve` has registered. An ask gets a `GraphDone`.
struct StartGraph {};

/// The answer to a `StartGraph`, which comes once the graph has finished.
struct GraphDone {
  Duration gpu_time{};  ///< How long the graph ran on the GPU.
};

/// How a request made with `Context::ask` ended.
enum class Outcome : std::uint8_t {
  answered,      ///< The receiver answered it.
  timed_out,     ///< The timeout passed first. The request may still be handled.
  failed,        ///< The receiver failed or refused it, or a service threw.
  undeliverable  ///< The request, or for lack of memory its answer, became a dead letter.
};

/// The tag of a request that was made without one.
struct NoTag {};

/// The message that ends a request made with `Context::ask`. Exactly one comes for each request.
///
/// The asker lists it in its `RINGLET_ACTOR`. Only Ringlet can send one. See
/// [Requests](docs/timers.md#requests).
///
/// @tparam R The type that the receiver answers with, or `void`. It needs a default constructor.
/// @tparam Tag The type of the request's tag. It needs a default constructor.
template <class R, class Tag = NoTag>
struct Answer {
  Outcome outcome = Outcome::answered;  ///< How the request ended.
  /// Why the request was not delivered, if the outcome is `Outcome::undeliverable`.
  DeadLetterReason reason = DeadLetterReason::no_receiver;
  Failure failure;  ///< The error, if the request failed or its MessagePack was malformed.
  Tag tag{};        ///< The tag that was given to `Context::ask`.
  R value{};        ///< The receiver's answer, if the outcome is `Outcome::answered`.

  /// Whether the outcome is `Outcome::answered`.
  constexpr explicit operator bool() const { return outcome == Outcome::answered; }
};

/// The message that ends a request whose answer is only an acknowledgement. It has no `value`.
///
/// @tparam Tag The type of the request's tag. It needs a default constructor.
template <class Tag>
struct Answer<void, Tag> {
  Outcome outcome = Outcome::answered;  ///< How the request ended.
  /// Why the request was not delivered, if the outcome is `Outcome::undeliverable`.
  DeadLetterReason reason = DeadLetterReason::no_receiver;
  Failure failure;  ///< The error, if the request failed or its MessagePack was malformed.
  Tag tag{};        ///< The tag that was given to `Context::ask`.

  /// Whether the outcome is `Outcome::answered`.
  constexpr explicit operator bool() const { return outcome == Outcome::answered; }
};

}  // namespace ringlet

/// @file
/// The exceptions that Ringlet throws.
#pragma once

#include <cstddef>
#include <ringlet/dead_letters.hpp>
#include <ringlet/text.hpp>
#include <stdexcept>
#include <string>

namespace ringlet {

/// The base of every exception that Ringlet throws. `what()` describes the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Thrown for a call that was wrong or passed a [limit](docs/limits.md), and so did nothing.
///
/// It also reports a [loss](docs/losses.md) through a handler's mistake, such as a view of a
/// released buffer.
class InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// Thrown when a wait runs out. The message that was waited for may still be handled.
class Timeout : public Error {
 public:
  using Error::Error;
};

/// Thrown when a send finds no room within `Options::tell_timeout`. The text says what is full.
class MailboxFull : public Error {
 public:
  /// Makes the error.
  ///
  /// @param what The description.
  /// @param accepted How many messages were sent before the room ran out.
  MailboxFull(const std::string& what, std::size_t accepted) : Error(what), accepted_(accepted) {}

  /// Returns how many messages were sent before the room ran out.
  ///
  /// For a bulk send, they are the first ones. For a broadcast, it counts the receivers that were
  /// reached, and for a single send it is zero.
  std::size_t accepted() const noexcept { return accepted_; }

 private:
  std::size_t accepted_;
};

/// Thrown when an allocation fails, or work was [lost](docs/losses.md) at a limit. The text names
/// the limit.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// Thrown by a future whose message became a dead letter.
class Undeliverable : public Error {
 public:
  /// Makes the error.
  ///
  /// @param what The description.
  /// @param reason Why the message was not handled.
  Undeliverable(const std::string& what, DeadLetterReason reason) : Error(what), reason_(reason) {}

  /// Returns why the message was not handled.
  DeadLetterReason reason() const noexcept { return reason_; }

 private:
  DeadLetterReason reason_;
};

/// Thrown when a handler fails or refuses an ask, or when a failure is escalated to the host.
///
/// The code and the text are those given to `Context::fail` or `refuse`.
class ActorFailed : public Error {
 public:
  /// Makes the error.
  ///
  /// @param where What failed. The description starts with it.
  /// @param code The failure's code.
  /// @param text The failure's text, of which `text()` keeps 59 bytes.
  ActorFailed(const std::string& where, std::int32_t code, std::string_view text);

  /// Returns the failure's code.
  std::int32_t code() const noexcept { return code_; }
  /// Returns the failure's text, of up to 59 bytes. The view lasts as long as this exception.
  std::string_view text() const noexcept { return text_; }

 private:
  std::int32_t code_;
  Text<59> text_;
};

/// Thrown when [MessagePack](docs/messagepack.md) cannot be read as the message's type.
class MalformedMessage : public Undeliverable {
 public:
  /// Makes the error, with the reason `DeadLetterReason::malformed`.
  ///
  /// @param offset Where the bad value is in the packed bytes.
  /// @param problem What is wrong with that value.
  MalformedMessage(std::size_t offset, std::string_view problem);

  /// Returns the offset of the bad value in the packed bytes.
  std::size_t offset() const noexcept { return offset_; }

 private:
  std::size_t offset_;
};

/// Thrown when the system has shut down or is shutting down, or is used in a forked child process.
class Closed : public Error {
 public:
  using Error::Error;
};

/// Thrown when the backend has [failed](docs/faults.md) for good, so that messages may be lost.
///
/// Every waiter gets it, and so does every later call that needs the actors.
class DeviceFault : public Error {
 public:
  using Error::Error;
};

/// Thrown when CUDA is needed and cannot run here. The text says what is missing.
class BackendUnavailable : public Error {
 public:
  using Error::Error;
};

/// Thrown when actors or other device code do not compile. The text is the compiler's log.
class CompileError : public Error {
 public:
  using Error::Error;

  /// Returns the compiler's log, which is the same as `what()`.
  std::string_view log() const noexcept { return what(); }
  /// Returns the file of the first error, or an empty view if the log names none.
  std::string_view file() const noexcept;
  /// Returns the line of the first error, or zero if the log names none.
  unsigned line() const noexcept;
};

/// Thrown when a checkpoint cannot be written or restored. The text gives the file and the cause.
class CheckpointError : public Error {
 public:
  using Error::Error;
};

/// Thrown when a compilation is stopped on request, or a reload by the end of its system.
class Cancelled : public Error {
 public:
  using Error::Error;
};

}  // namespace ringlet

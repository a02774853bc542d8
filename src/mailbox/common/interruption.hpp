// Lets a thread give up its own long waits, as Ctrl-C must in Python.
#pragma once

#include <ringlet/error.hpp>
#include <utility>

#include "support/deadline.hpp"

namespace ringlet::detail {

/// While it lives, this thread's interruptible waits call `is_interrupted` at short intervals, and
/// throw Cancelled if it returns true.
class InterruptionScope {
 public:
  using Test = bool (*)();

  /// With null, the waits cannot be interrupted, even inside another scope.
  explicit InterruptionScope(Test is_interrupted)
      : outer_(std::exchange(current(), is_interrupted)) {}
  ~InterruptionScope() { current() = outer_; }
  InterruptionScope(const InterruptionScope&) = delete;
  InterruptionScope& operator=(const InterruptionScope&) = delete;

  /// Does what `wait(deadline)` does, which returns whether its condition came true in time. Use it
  /// only where the caller may throw.
  template <class Wait>
  static bool wait(Deadline deadline, Wait wait) {
    const Test is_interrupted = current();
    if (is_interrupted == nullptr) return wait(deadline);
    for (;;) {
      const Deadline next = std::min(deadline, Clock::now() + interval);
      if (wait(next)) return true;
      if (is_interrupted()) throw Cancelled{"the wait was interrupted"};
      if (next == deadline) return false;
    }
  }

 private:
  static constexpr Clock::duration interval = std::chrono::milliseconds{50};

  /// It is not inline, so that a module and the shared library have the same variable.
  static Test& current();

  Test outer_;
};

}  // namespace ringlet::detail

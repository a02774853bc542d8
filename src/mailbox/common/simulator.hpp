#pragma once

#include <functional>
#include <list>

#include "support/deadline.hpp"

namespace ringlet::detail {

/// What a message takes, once there are many without a break. A few take no time.
inline constexpr Clock::duration simulated_step = std::chrono::microseconds{1};

/// What a simulation has in place of threads and the clock. A wait runs the other parts of the
/// system, and moves the clock on when none of them has anything to do.
class Simulator {
 public:
  /// What would be a thread. It may be asked again while it waits, further down the stack.
  struct Part {
    /// Does a little work, and returns whether there was any.
    std::function<bool()> step;
    /// When it will have some, if nothing else happens.
    std::function<Deadline()> alarm = [] { return never; };
  };

  /// The parts take their turns in the order given. One that has ended has no more work.
  void add(Part part) { parts_.push_back(std::move(part)); }
  /// They refer to the system, which futures and inboxes may outlive.
  void forget_parts() { parts_.clear(); }

  Deadline now() const { return now_; }
  void pass(Clock::duration time) { now_ += time; }

  /// Whether `ready()` came true by the deadline. Throws Timeout if it never can.
  bool wait(Deadline deadline, const std::function<bool()>& ready);

 private:
  /// No time is zero, which actors' states often have for none.
  Deadline now_{std::chrono::hours{1}};
  std::list<Part> parts_;
};

}  // namespace ringlet::detail

#pragma once

#include <functional>
#include <list>

#include "support/deadline.hpp"

namespace ringlet::detail {

/// The simulated time that a step takes once many have run without a break. The first ones take no
/// time.
inline constexpr Clock::duration simulated_step = std::chrono::microseconds{1};

/// What a simulation has in place of threads and the clock. A wait runs the other parts of the
/// system, and moves the clock on when none of them has anything to do.
class Simulator {
 public:
  /// Takes the place of one thread. `step` may be called again while an earlier call is waiting,
  /// further up the stack.
  struct Part {
    /// Does a little work, and returns whether there was any.
    std::function<bool()> step;
    /// Gives the time at which the part will next have work, if nothing else happens.
    std::function<Deadline()> alarm = [] { return never; };
  };

  /// The parts take turns in the order in which they were added. A part that has ended stays in the
  /// list, and reports no work.
  void add(Part part) { parts_.push_back(std::move(part)); }
  /// Drops the parts, since they refer to the System, which futures and inboxes may outlive.
  void forget_parts() { parts_.clear(); }

  Deadline now() const { return now_; }
  void pass(Clock::duration time) { now_ += time; }

  /// Whether `ready()` came true by the deadline. Throws Timeout if it never can.
  bool wait(Deadline deadline, const std::function<bool()>& ready);

 private:
  /// The clock starts above zero, since actors' states often use zero for "no time".
  Deadline now_{std::chrono::hours{1}};
  std::list<Part> parts_;
};

}  // namespace ringlet::detail

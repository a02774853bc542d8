#include "mailbox/common/simulator.hpp"

#include <algorithm>
#include <ringlet/error.hpp>

namespace ringlet::detail {

bool Simulator::wait(Deadline deadline, const std::function<bool()>& ready) {
  constexpr unsigned timeless_rounds = 1024;
  for (unsigned rounds = 0; !ready();) {
    bool worked = false;
    for (const Part& part : parts_) worked |= part.step();
    // Callbacks and actors that keep each other busy must not stop the clock either.
    rounds = worked ? rounds + 1 : 0;
    if (rounds > timeless_rounds) pass(simulated_step);
    if (now_ > deadline || (!worked && now_ == deadline)) return ready();
    if (worked) continue;
    Deadline next = deadline;
    for (const Part& part : parts_) {
      if (const Deadline alarm = part.alarm(); alarm > now_) next = std::min(next, alarm);
    }
    if (next == never)
      throw Timeout{"the simulation has nothing left to run, so this wait would never end"};
    now_ = next;
  }
  return true;
}

}  // namespace ringlet::detail

#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "mailbox/common/event_count.hpp"

namespace ringlet::detail {

/// Waits for a condition for as long as a backlog shrinks in each `window`, and returns whether the
/// condition came true.
///
/// `wait(deadline)` waits for the condition, and returns whether it holds. `measure()` gives an
/// array with the sizes of the backlog's stages, from the first to the last. A stage has shrunk
/// when it is lower than at the end of any earlier window, so endless work cannot keep the caller
/// for good. A stage may grow while one before it shrinks. It may also grow in the first half of
/// the first window, as messages that were in flight arrive.
template <class Wait, class Measure>
bool wait_while_shrinking(const EventCount& event_count, Duration window, Wait wait,
                          Measure measure) {
  constexpr int looks = 8;
  auto lowest = measure();
  for (bool first = true;; first = false) {
    auto stages = lowest;
    for (int look = 0; look < looks; ++look) {
      if (wait(event_count.after(window / looks))) return true;
      stages = measure();
      for (std::size_t i = 0; first && look < looks / 2 && i < stages.size(); ++i)
        lowest[i] = std::max(lowest[i], stages[i]);
    }
    bool shrank = false;
    for (std::size_t i = 0; i < stages.size(); ++i) {
      shrank = shrank || stages[i] < lowest[i];
      if (shrank) lowest[i] = stages[i];
    }
    if (!shrank) return false;
  }
}

}  // namespace ringlet::detail

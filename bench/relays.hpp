#pragma once

#include <ringlet/ringlet.hpp>

#include "timing.hpp"

namespace bench {

/// Has `start(hops)` send off `tokens` tokens, with more hops each time until they take long enough
/// to come to rest. Checks the relays' counts, and returns the last run's messages per second.
template <class Start>
double relay_rate(ringlet::System& system, ringlet::Group<Relay> relays, std::uint64_t tokens,
                  Start start, std::uint32_t first_hops = 2000) {
  std::uint64_t expected = 0;
  for (std::uint32_t hops = first_hops;;) {
    const auto began = Clock::now();
    start(hops);
    system.wait_idle();
    const double seconds = seconds_since(began);
    const std::uint64_t messages = tokens * (hops + 1);
    expected += messages;
    if (seconds < sustained.count()) {
      hops = static_cast<std::uint32_t>(hops * std::min(50.0, 1.1 * sustained.count() / seconds));
      continue;
    }
    std::uint64_t visits = 0;
    for (const Relay& relay : system.states(relays)) visits += relay.visits;
    require(visits == expected, "the relays' visits differ from the hops sent");
    require(system.dead_letters().total() == 0, "there were dead letters");
    return static_cast<double>(messages) / seconds;
  }
}

}  // namespace bench

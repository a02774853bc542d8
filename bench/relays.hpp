#pragma once

#include <ringlet/ringlet.hpp>

#include "actors.hpp"
#include "timing.hpp"

namespace bench {

/// Has `start(hops)` send off `tokens` tokens, with more hops each time until they take long enough
/// to come to rest. Checks `visits()` against the hops, and returns the last run's messages per
/// second.
template <class Start, class Visits>
double token_rate(ringlet::System& system, std::uint64_t tokens, Start start, Visits visits,
                  std::uint32_t first_hops, std::chrono::duration<double> how_long = sustained) {
  std::uint64_t expected = 0;
  for (std::uint32_t hops = first_hops;;) {
    const auto began = Clock::now();
    start(hops);
    system.wait_idle();
    const double seconds = seconds_since(began);
    const std::uint64_t messages = tokens * (hops + 1);
    expected += messages;
    if (seconds < how_long.count()) {
      // A short run is too coarse to aim by.
      const double aim = seconds < how_long.count() / 20 ? 0.1 : 1.1;
      hops = static_cast<std::uint32_t>(hops * aim * how_long.count() / seconds) + 1;
      continue;
    }
    require(visits() == expected, "the relays' visits differ from the hops sent");
    require(system.dead_letters().total() == 0, "there were dead letters");
    return static_cast<double>(messages) / seconds;
  }
}

template <class A>
std::uint64_t visits_to(ringlet::System& system, ringlet::Group<A> relays) {
  std::uint64_t visits = 0;
  for (const A& relay : system.states(relays)) visits += relay.visits;
  return visits;
}

/// Does what `token_rate` does, for tokens that stay in one group.
template <class A, class Start>
double relay_rate(ringlet::System& system, ringlet::Group<A> relays, std::uint64_t tokens,
                  Start start, std::uint32_t first_hops = 2000,
                  std::chrono::duration<double> how_long = sustained) {
  return token_rate(
      system, tokens, start, [&] { return visits_to(system, relays); }, first_hops, how_long);
}

/// With two nodes, half of the messages cross.
inline double random_rate(const ringlet::Options& options, std::uint32_t first_hops = 200) {
  ringlet::System system{options};
  const auto relays = system.spawn<Relay>(actor_count);
  return relay_rate(
      system, relays, actor_count,
      [&](std::uint32_t hops) {
        system.broadcast(relays, Wander{1, hops});
      },
      first_hops);
}

inline double hop_nanoseconds(const ringlet::Options& options) {
  ringlet::System system{options};
  const auto relays = system.spawn<Relay>(hop_actors);
  return 1e9 / relay_rate(system, relays, 1, [&](std::uint32_t hops) {
           system.tell(relays[0], Stride{hop_stride, hops});
         });
}

}  // namespace bench

// What Ringlet's and CAF's versions of the Savina benchmarks share. A workload runs as some copies
// that have nothing to do with each other, each with a `length`:
//
//   PingPong    round trips between two actors     Big        pings by each actor, one at a time
//   ThreadRing  hops of one token                  Chameneos  meetings at one mall
//   Counting    increments from one actor          Fibonacci  the argument
//   ForkJoin    tasks from the host to each actor  Skynet     leaves
//
// Both sides time the same work. Their actors exist and their first messages are queued before the
// timer starts, with two exceptions. ForkJoin's work is the host's sends, which both make one at a
// time. In Fibonacci and Skynet it is the actors' allocation, so both include that.
#pragma once

#include <cstdint>

namespace bench::savina {

inline constexpr std::uint32_t ring_actors = 100;
inline constexpr std::uint32_t fork_actors = 60;
inline constexpr std::uint32_t big_actors = 120;
inline constexpr std::uint32_t creatures = 100;

/// A ForkJoin task squares its sine.
inline constexpr double angle = 37.2;

/// Colours are 0, 1 and 2.
constexpr std::uint32_t complement(std::uint32_t own, std::uint32_t other) {
  return own == other ? own : 3 - own - other;
}

constexpr std::uint64_t fibonacci_of(std::uint32_t n) {
  std::uint64_t value = 0;
  for (std::uint64_t next = 1; n != 0; --n) {
    next += value;
    value = next - value;
  }
  return value;
}

}  // namespace bench::savina

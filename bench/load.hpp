// What the benchmarks' loads are made of, for actors, baselines and peers alike.
#pragma once

#include <cstdint>

namespace bench {

/// A power of two, so that picking an actor is a mask here as it is in the baseline.
inline constexpr std::uint32_t actor_count = 1 << 20;
inline constexpr std::uint32_t sending_threads = 8;

/// In the `hop` row, one token goes round this many actors. Its stride is further than the actors
/// of one SM reach, so that it changes SM with each hop.
inline constexpr std::uint32_t hop_actors = 1 << 14;
inline constexpr std::uint32_t hop_stride = 37;

constexpr std::uint32_t scramble(std::uint32_t x) {
  x = (x ^ x >> 15) * 0x2C1B3C6DU;
  x = (x ^ x >> 12) * 0x297A2D39U;
  return x ^ x >> 15;
}

}  // namespace bench

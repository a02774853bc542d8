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

/// Scrambles in one of 64 ways. Each digit of `Number`, in base 4, picks one operation, so no two
/// ways have the same instructions and a compiler cannot merge their handlers.
template <std::uint32_t Number>
constexpr std::uint32_t scramble_as(std::uint32_t x) {
  static_assert(Number < 64);
  for (std::uint32_t shift = 0; shift < 6; shift += 2) {
    const std::uint32_t digit = Number >> shift & 3;
    if (digit == 0) x = x * (2 * Number + 3) + 1;
    if (digit == 1) x ^= x >> (3 + Number % 13);
    if (digit == 2) x ^= x << (1 + Number % 7);
    if (digit == 3) x = x << 11 | x >> 21;
  }
  return scramble(x);
}

}  // namespace bench

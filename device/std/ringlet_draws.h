// Turning an engine's bits into uniform numbers. Each function takes the same numbers from the
// engine as libstdc++ does, and gives the same result.
#pragma once
#include <concepts>
#include <limits>

namespace std {

template <class Engine>
concept uniform_random_bit_generator = unsigned_integral<invoke_result_t<Engine&>> && Engine::min()
< Engine::max();

namespace ringlet_detail {

template <class Engine>
inline constexpr uint64_t span_of = Engine::max() - Engine::min();

/// Returns a number from 0 to `most`, which is at most `Bound`. The bound ends the recursion at
/// compile time.
template <uint64_t Bound = UINT64_MAX, class Engine>
constexpr uint64_t draw_up_to(Engine& engine, uint64_t most) {
  constexpr uint64_t span = span_of<Engine>;
  const auto next = [&]() -> uint64_t { return engine() - Engine::min(); };
  if constexpr (Bound > span) {
    // Draw the higher digits, and then the last one.
    while (most > span) {
      const uint64_t high =
          ringlet_detail::draw_up_to<Bound / (span + 1)>(engine, most / (span + 1)) * (span + 1);
      if (const uint64_t low = next(); low <= most - high) return high + low;
    }
  }
  if (most == span) return next();

  const uint64_t count = most + 1;
  if constexpr (span == UINT32_MAX || span == UINT64_MAX) {
    // Lemire's method: the high half of a product, unless the low half shows it to be biased.
    using Half = conditional_t<span == UINT32_MAX, uint32_t, uint64_t>;
    for (const auto factor = static_cast<Half>(count);;) {
      const uint64_t bits = next();
      const auto low = static_cast<Half>(bits * count);
      if (low >= factor || low >= (0 - factor) % factor)
        return span == UINT32_MAX ? bits * count >> 32 : __umul64hi(bits, count);
    }
  } else {
    for (const uint64_t bucket = span / count;;) {
      if (const uint64_t bits = next(); bits < count * bucket) return bits / bucket;
    }
  }
}

}  // namespace ringlet_detail

template <class Real, size_t Bits, class Engine>
constexpr Real generate_canonical(Engine& engine) {
  constexpr uint64_t span = ringlet_detail::span_of<Engine>;
  constexpr size_t digits = numeric_limits<Real>::digits;
  constexpr size_t bits_per_call = [] {
    size_t bits = 1;
    while (bits < 64 && span >= UINT64_MAX >> (63 - bits)) ++bits;
    return bits;
  }();
  Real sum = 0;
  Real scale = 1;
  size_t bits = 0;
  do {
    sum += static_cast<Real>(engine() - Engine::min()) * scale;
    scale = static_cast<Real>(scale * (span + 1.0));
    bits += bits_per_call;
  } while (bits < Bits && bits < digits);
  return sum < scale ? sum / scale : 1 - numeric_limits<Real>::epsilon() / 2;
}

}  // namespace std

/// @file
/// `Random`, a generator of random numbers for an actor's state.
#pragma once

#ifndef __CUDACC_RTC__
#include <ringlet/detail/wire/hide_macros.hpp>
#endif

#include <bit>
#include <cmath>
#include <cstdint>
#include <ringlet/detail/wire/generator_state.hpp>

namespace ringlet {
namespace detail {

// The functions here use only operations that IEEE 754 rounds exactly. Each product that is added
// to something goes through `fma`, so that no compiler's choice of fusing can change a result.

struct PhiloxBlock {
  u64 low;
  u64 high;
};

/// Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2,
/// 3".
constexpr PhiloxBlock philox(PhiloxBlock counter, u64 key) {
  auto key_low = static_cast<u32>(key);
  auto key_high = static_cast<u32>(key >> 32);
  for (int round = 0; round < 10; ++round, key_low += 0x9E3779B9, key_high += 0xBB67AE85) {
    const u64 first = u64{0xD2511F53} * static_cast<u32>(counter.low);
    const u64 second = u64{0xCD9E8D57} * static_cast<u32>(counter.high);
    counter = {second << 32 | ((second ^ counter.low) >> 32 ^ key_low),
               first << 32 | ((first ^ counter.high) >> 32 ^ key_high)};
  }
  return counter;
}

/// The natural logarithm of a positive, normal number. The libraries' own differ in the last bit.
RINGLET_DETAIL_INLINE double exact_log(double x) {
  // x is m times a power of two, with m between the square roots of 1/2 and 2.
  constexpr u64 root_of_half = 0x3FE6A09E667F3BCD;
  const u64 bits = std::bit_cast<u64>(x);
  const std::int64_t exponent = static_cast<std::int64_t>(bits - root_of_half) >> 52;
  const double m = std::bit_cast<double>(bits - (static_cast<u64>(exponent) << 52));
  // The logarithm of m is twice the inverse hyperbolic tangent of s, whose series converges
  // quickly.
  const double s = (m - 1) / (m + 1);
  const double square = s * s;
  double series = 0;
  RINGLET_DETAIL_UNROLL
  for (int odd = 21; odd >= 1; odd -= 2) series = std::fma(series, square, 2.0 / odd);
  return std::fma(static_cast<double>(exponent), 0.6931471805599453, s * series);
}

/// The logarithm of the probability of `k` events where `mean` are expected.
RINGLET_DETAIL_INLINE double log_of_poisson(double k, double mean) {
  if (k < 10) {
    double factorial = 1;
    for (int factor = 2; factor <= k; ++factor) factorial *= factor;
    return std::fma(k, exact_log(mean), -mean) - exact_log(factorial);
  }
  // This is Stirling's series, arranged so that no large terms cancel. The last `fma` corrects the
  // logarithm for the rounding of the ratio.
  const double inverse = 1 / (k * k);
  const double tail = std::fma(inverse, std::fma(inverse, 1.0 / 1260, -1.0 / 360), 1.0 / 12) / k;
  const double ratio = mean / k;
  const double large = std::fma(k, exact_log(ratio), k - mean) + std::fma(-ratio, k, mean) / ratio;
  return std::fma(-0.5, exact_log(6.283185307179586 * k), large) - tail;
}

}  // namespace detail

/// A generator of random numbers, whose draws are the same to the bit on every backend.
///
/// Make it a field of an actor's state. Each actor then gets a stream of its own, which goes on
/// where it was after a restore. It is also a uniform random bit generator, as `<random>` and
/// `std::shuffle` need. It is not for secrets. See [Random numbers](docs/state.md#random-numbers).
///
/// @code
/// struct Walker {
///   ringlet::Random random;
///   double x = 0;
///   void on(Step) { x += random.normal(); }
/// };
/// @endcode
///
/// @threads One handler or one host thread may use it at a time.
class Random {
 public:
  using result_type = std::uint64_t;  ///< What a call gives.

  /// Makes a generator with a seed of zero. It gets its stream when its actor is created.
  Random() = default;
  /// Makes a generator that gets its stream when its actor is created.
  /// @param seed Any number.
  constexpr explicit Random(std::uint64_t seed) : state_{seed} {}
  /// Makes a generator that keeps the given stream, in any actor and on the host.
  /// @param seed Any number.
  /// @param stream Any number. The streams of one seed are independent.
  constexpr Random(std::uint64_t seed, std::uint64_t stream) : state_{seed, stream, 0} {}

  /// The least result of a call.
  static constexpr result_type min() { return 0; }
  /// The greatest result of a call.
  static constexpr result_type max() { return ~result_type{0}; }
  /// Draws 64 random bits.
  constexpr result_type operator()() { return next().low; }

  /// Draws a new generator, which is independent of this one. Give one to each actor that this
  /// actor spawns, so that the child's draws do not depend on the address that it happens to get.
  constexpr Random split() {
    const detail::PhiloxBlock block = next();
    return {block.low, block.high};
  }

  /// Draws a number from 0 up to but not including 1.
  constexpr double uniform() { return fraction((*this)()); }
  /// Draws a number from a range.
  /// @param low The start of the range.
  /// @param high Its end, which a draw reaches only by rounding.
  double uniform(double low, double high) { return std::fma(uniform(), high - low, low); }

  /// Draws a whole number from 0 up to but not including a bound, with no bias.
  /// @param bound The bound. If it is not above zero, the result is zero.
  template <class Whole>
  requires std::is_integral_v<Whole>
  constexpr Whole below(Whole bound) {
    if (bound <= 1) return 0;
    const auto largest = static_cast<std::uint64_t>(bound) - 1;
    const std::uint64_t mask = max() >> std::countl_zero(largest);
    for (;;) {
      const detail::PhiloxBlock block = next();
      if ((block.low & mask) <= largest) return static_cast<Whole>(block.low & mask);
      if ((block.high & mask) <= largest) return static_cast<Whole>(block.high & mask);
    }
  }

  /// Draws true or false.
  /// @param probability The probability of true.
  constexpr bool chance(double probability) { return uniform() < probability; }

  /// Draws from a normal distribution, by Marsaglia's polar method.
  /// @param mean Its mean.
  /// @param deviation Its standard deviation.
  double normal(double mean = 0, double deviation = 1) {
    for (;;) {
      const detail::PhiloxBlock block = next();
      const double x = std::fma(fraction(block.low), 2.0, -1.0);
      const double y = std::fma(fraction(block.high), 2.0, -1.0);
      const double square = std::fma(x, x, y * y);
      if (square < 1 && square > 0)
        return std::fma(x * std::sqrt(-2 * detail::exact_log(square) / square), deviation, mean);
    }
  }

  /// Draws from an exponential distribution.
  /// @param rate Its rate, which is one over its mean.
  double exponential(double rate = 1) {
    return (0 - detail::exact_log(complement((*this)()))) / rate;
  }

  /// Draws from a Poisson distribution, in a time that does not grow with the mean.
  /// @param mean Its mean, which is cut to 10^15. If it is not above zero, the result is zero.
  std::uint64_t poisson(double mean) {
    if (mean >= 10) return large_poisson(mean < 1e15 ? mean : 1e15);
    double time = 0;
    for (std::uint64_t count = 0;; ++count) {
      time += exponential();
      if (!(time < mean)) return count;
    }
  }

  /// Whether both will make the same draws.
  friend constexpr bool operator==(const Random& a, const Random& b) {
    return a.state_.key == b.state_.key && a.state_.stream == b.state_.stream &&
           a.state_.draws() == b.state_.draws();
  }

 private:
  constexpr detail::PhiloxBlock next() {
    ++state_.drawn;
    return detail::philox({state_.draws(), state_.stream}, state_.key);
  }

  static constexpr double fraction(std::uint64_t bits) {
    return static_cast<double>(bits >> 11) * 0x1p-53;
  }
  /// A fraction that may be one, and is never zero.
  static constexpr double complement(std::uint64_t bits) { return 1 - fraction(bits); }

  /// Hoermann's transformed rejection with squeeze, PTRS.
  std::uint64_t large_poisson(double mean) {
    const double b = std::fma(2.53, std::sqrt(mean), 0.931);
    const double a = std::fma(0.02483, b, -0.059);
    const double inverse_alpha = 1.1239 + 1.1328 / (b - 3.4);
    const double squeeze = 0.9277 - 3.6224 / (b - 2);
    for (;;) {
      const detail::PhiloxBlock block = next();
      const double u = fraction(block.low) - 0.5;
      const double v = complement(block.high);
      const double margin = 0.5 - (u < 0 ? -u : u);
      if (margin < 0.013 && v > margin) continue;
      const double k = std::floor(std::fma((a + a) / margin + b, u, mean + 0.43));
      if (k < 0) continue;
      if ((margin >= 0.07 && v <= squeeze) ||
          detail::exact_log(v * inverse_alpha / (a / (margin * margin) + b)) <=
              detail::log_of_poisson(k, mean))
        return static_cast<std::uint64_t>(k);
    }
  }

  detail::GeneratorState state_;
};

}  // namespace ringlet

#ifndef __CUDACC_RTC__
#include <ringlet/detail/wire/restore_macros.hpp>
#endif

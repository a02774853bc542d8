// Python's arithmetic, for generated handlers. Its text goes at the top of each generated unit.
#include <bit>
#include <cmath>
#include <cstdint>
#include <ringlet/actor.hpp>
#include <string_view>
#include <utility>

namespace ringlet_python {

using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i128 = __int128_t;
using u128 = __uint128_t;

template <class T, u64 Length>
struct Array {
  T elements[Length];

  static constexpr u64 size() { return Length; }
  constexpr T& operator[](u64 i) { return elements[i]; }
  constexpr const T& operator[](u64 i) const { return elements[i]; }
};

constexpr i128 wide(u64 high, u64 low) { return static_cast<i128>(u128{high} << 64 | low); }
constexpr bool fits_64(i128 x) { return x == static_cast<i64>(x); }
constexpr u128 magnitude(i128 x) { return x < 0 ? 0 - static_cast<u128>(x) : static_cast<u128>(x); }

constexpr int bit_length(u128 x) {
  int length = 0;
  for (int step = 64; step != 0; step /= 2) {
    if (x >> step == 0) continue;
    x >>= step;
    length += step;
  }
  return length + static_cast<int>(x);
}

constexpr int bit_count(u128 x) {
  int count = 0;
  for (; x != 0; x &= x - 1) ++count;
  return count;
}

// The checked operations return whether the result fits in 128 bits.

constexpr bool checked_add(i128 a, i128 b, i128& sum) {
  sum = static_cast<i128>(static_cast<u128>(a) + static_cast<u128>(b));
  return ((a ^ sum) & (b ^ sum)) >= 0;
}

constexpr bool checked_subtract(i128 a, i128 b, i128& difference) {
  difference = static_cast<i128>(static_cast<u128>(a) - static_cast<u128>(b));
  return ((a ^ b) & (a ^ difference)) >= 0;
}

constexpr bool checked_multiply(i128 a, i128 b, i128& product) {
  product = static_cast<i128>(static_cast<u128>(a) * static_cast<u128>(b));
  if ((fits_64(a) && fits_64(b)) || a == 0 || b == 0) return true;
  const u128 most = (u128{1} << 127) - ((a < 0) == (b < 0) ? 1 : 0);
  return magnitude(a) <= most / magnitude(b);
}

constexpr bool checked_shift(i128 a, i128 count, i128& shifted) {
  shifted = count < 128 ? static_cast<i128>(static_cast<u128>(a) << static_cast<int>(count)) : 0;
  return count < 128 ? shifted >> static_cast<int>(count) == a : a == 0;
}

constexpr bool checked_power(i128 base, i128 exponent, i128& power) {
  for (power = 1; exponent != 0; exponent >>= 1) {
    if ((exponent & 1) != 0 && !checked_multiply(power, base, power)) return false;
    if (exponent > 1 && !checked_multiply(base, base, base)) return false;
  }
  return true;
}

// For these two, the divisor is not zero and the quotient fits.

template <class T>
constexpr T floor_divide(T a, T b) {
  if constexpr (sizeof(T) > sizeof(i64)) {
    if (fits_64(a) && fits_64(b) && b != -1)
      return floor_divide(static_cast<i64>(a), static_cast<i64>(b));
  }
  const T quotient = a / b;
  return quotient * b != a && (a < 0) != (b < 0) ? quotient - 1 : quotient;
}

template <class T>
constexpr T floor_remainder(T a, T b) {
  if constexpr (sizeof(T) > sizeof(i64)) {
    if (fits_64(a) && fits_64(b)) return floor_remainder(static_cast<i64>(a), static_cast<i64>(b));
  }
  const T remainder = b == -1 ? 0 : a % b;
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

inline double to_float(i128 x) {
  if (fits_64(x)) return static_cast<double>(static_cast<i64>(x));
  // The lowest bit stands for all that are dropped, so the number is rounded only once.
  const u128 bits = magnitude(x);
  const int dropped = bit_length(bits) - 63;
  const u64 kept = static_cast<u64>(bits >> dropped) | (bits << (128 - dropped) != 0 ? 1 : 0);
  const double size = std::ldexp(static_cast<double>(kept), dropped);
  return x < 0 ? -size : size;
}

/// Cuts off the fraction of a number whose magnitude is below 2^127.
inline i128 to_integer(double x) {
  if (std::fabs(x) < 0x1p63) return static_cast<i64>(x);
  int exponent = 0;
  const auto mantissa = static_cast<i64>(std::frexp(x, &exponent) * 0x1p53);
  return mantissa * (i128{1} << (exponent - 53));
}

/// Returns a number that compares with zero as `a` does with `b`, without rounding `a`.
inline double compare(i128 a, double b) {
  if (!(std::fabs(b) < 0x1p127)) return b == -0x1p127 && magnitude(a) >> 127 != 0 ? 0 : -b;
  const i128 whole = to_integer(b);
  return a == whole ? std::trunc(b) - b : a < whole ? -1 : 1;
}

/// Divides by a number other than zero, and rounds only once.
inline double true_divide(i128 a, i128 b) {
  u128 rest = magnitude(a);
  u128 divisor = magnitude(b);
  if (a == 0 || (rest | divisor) >> 53 == 0) return to_float(a) / to_float(b);
  const int exponent = bit_length(rest) - bit_length(divisor);
  exponent > 0 ? divisor <<= exponent : rest <<= -exponent;
  constexpr int digits = 60;
  u64 quotient = 0;
  bool carries = false;
  for (int digit = 0; digit < digits; ++digit, rest <<= 1) {
    const bool is_one = carries || rest >= divisor;
    quotient = 2 * quotient + (is_one ? 1 : 0);
    if (is_one) rest -= divisor;
    carries = rest >> 127 != 0;
  }
  const u64 inexact = carries || rest != 0 ? 1 : 0;
  const double size = std::ldexp(static_cast<double>(quotient | inexact), exponent + 1 - digits);
  return (a < 0) != (b < 0) ? -size : size;
}

inline double float_remainder(double a, double b) {
  const double remainder = std::fmod(a, b);
  if (remainder == 0) return std::copysign(0.0, b);
  return (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

inline double float_floor_divide(double a, double b) {
  const double remainder = std::fmod(a, b);
  const bool rounds_down = remainder != 0 && (remainder < 0) != (b < 0);
  const double quotient = (a - remainder) / b - (rounds_down ? 1 : 0);
  if (quotient == 0) return std::copysign(0.0, a / b);
  // The quotient is close to a whole number.
  const double below = std::floor(quotient);
  return quotient - below > 0.5 ? below + 1 : below;
}

/// Counts the code points of UTF-8.
constexpr u32 text_length(std::string_view text) {
  u32 length = 0;
  for (const char byte : text) length += (byte & 0xC0) != 0x80 ? 1 : 0;
  return length;
}

/// Orders texts by their code points.
constexpr int compare(std::string_view a, std::string_view b) {
  for (u64 i = 0; i < a.size() && i < b.size(); ++i) {
    if (a[i] != b[i]) return static_cast<u8>(a[i]) - static_cast<u8>(b[i]);
  }
  return a.size() < b.size() ? -1 : a.size() > b.size() ? 1 : 0;
}

/// The buffer of T that a handler has opened last. Opening one is slow on a GPU.
template <class T>
struct OpenBuffer {
  template <class Context>
  RINGLET_DETAIL_INLINE std::span<T> of(Context& context, ringlet::Buffer<T> wanted) {
    if (!(wanted == buffer)) elements = context.view(buffer = wanted);
    return elements;
  }

  ringlet::Buffer<T> buffer;
  std::span<T> elements;
};

}  // namespace ringlet_python

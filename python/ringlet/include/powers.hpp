// Powers and logarithms that are exact wherever Python's are. CUDA's may be off in the last bit
// even for 3.0 ** 1, which `int` or a comparison would turn into another result.
#include <cmath>

namespace ringlet_python {

/// A number with twice the precision of a double.
struct DoubleDouble {
  double high;
  double low;

  DoubleDouble operator*(DoubleDouble other) const {
    const double product = high * other.high;
    const double error =
        std::fma(high, other.high, -product) + (high * other.low + low * other.high);
    const double sum = product + error;
    return {sum, error - (sum - product)};
  }

  double reciprocal() const {
    const double guess = 1 / high;
    return std::fma(std::fma(-high, guess, 1.0) - low * guess, guess, guess);
  }
};

/// Whether a number is clear of underflow and of overflow.
inline bool is_moderate(double number) {
  return std::fabs(number) > 1e-305 && std::fabs(number) < 1e305;
}

inline double float_power(double base, double exponent) {
  if (exponent == 0.5 && base > 0) return std::sqrt(base);
  if (std::fabs(exponent) <= 1024 && exponent == std::trunc(exponent)) {
    DoubleDouble power{1, 0};
    DoubleDouble square{base, 0};
    for (auto bits = static_cast<unsigned>(std::fabs(exponent)); bits != 0; bits >>= 1) {
      if ((bits & 1) != 0) power = power * square;
      if (bits > 1) square = square * square;
    }
    if (is_moderate(power.high)) return exponent < 0 ? power.reciprocal() : power.high;
  }
  return std::pow(base, exponent);
}

/// Returns the whole number next to `logarithm` if that is the exact one of `number`.
inline double exact_logarithm(double number, double base, double logarithm) {
  const double whole = std::rint(logarithm);
  const bool is_exact = std::fabs(logarithm - whole) < 1e-12 && float_power(base, whole) == number;
  return is_exact ? whole : logarithm;
}

inline double float_log2(double number) { return exact_logarithm(number, 2, std::log2(number)); }
inline double float_log10(double number) { return exact_logarithm(number, 10, std::log10(number)); }

inline double float_hypot(double x, double y) {
  const double xx = x * x;
  const double yy = y * y;
  if (!is_moderate(xx + yy)) return std::hypot(x, y);
  // One step of Newton's method, from the exact amount by which the square is too large.
  const double root = std::sqrt(xx + yy);
  const double square = root * root;
  const double excess = (xx > yy ? square - xx - yy : square - yy - xx) +
                        (std::fma(root, root, -square) - std::fma(x, x, -xx) - std::fma(y, y, -yy));
  return root - excess / (2 * root);
}

}  // namespace ringlet_python

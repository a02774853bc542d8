// The distributions of integers and of bool. See <random> for what must match the host.
#pragma once
#include <ringlet_reals.h>

namespace std {
namespace ringlet_detail {

inline constexpr double quarter_pi = 0.7853981633974483;
inline constexpr double root_half_pi = 1.2533141373155003;

/// Whether a whole number is too large for the type.
template <class Integer>
constexpr bool exceeds(double whole) {
  return whole >= static_cast<double>(numeric_limits<Integer>::max()) + 0.25;
}

template <class Integer>
class UniformInt {
 public:
  using result_type = Integer;

  constexpr UniformInt() : UniformInt(0) {}
  constexpr explicit UniformInt(Integer a, Integer b = numeric_limits<Integer>::max())
      : a_(a), b_(b) {}
  bool operator==(const UniformInt&) const = default;

  constexpr Integer a() const { return a_; }
  constexpr Integer b() const { return b_; }
  constexpr Integer min() const { return a_; }
  constexpr Integer max() const { return b_; }

  constexpr Integer draw(auto& engine) const {
    const auto least = static_cast<uint64_t>(a_);
    return static_cast<Integer>(least + draw_up_to<numeric_limits<make_unsigned_t<Integer>>::max()>(
                                            engine, static_cast<uint64_t>(b_) - least));
  }

 private:
  Integer a_;
  Integer b_;
};

class Bernoulli {
 public:
  using result_type = bool;

  constexpr Bernoulli() : Bernoulli(0.5) {}
  constexpr explicit Bernoulli(double p) : p_(p) {}
  bool operator==(const Bernoulli&) const = default;

  constexpr double p() const { return p_; }
  constexpr bool min() const { return false; }
  constexpr bool max() const { return true; }

  constexpr bool draw(auto& engine) const { return ringlet_detail::unit(engine) < p_; }

 private:
  double p_;
};

template <class Integer>
class Geometric {
 public:
  using result_type = Integer;

  Geometric() : Geometric(0.5) {}
  explicit Geometric(double p) : p_(p) {}
  bool operator==(const Geometric&) const = default;

  constexpr double p() const { return p_; }
  constexpr Integer min() const { return 0; }
  constexpr Integer max() const { return numeric_limits<Integer>::max(); }

  Integer draw(auto& engine) const {
    while (true) {
      const double failures =
          std::floor(-ringlet_detail::unit_exponential(engine) / log_of_failing_);
      if (!exceeds<Integer>(failures)) return static_cast<Integer>(failures);
    }
  }

 private:
  double p_;
  double log_of_failing_ = std::log(1 - p_);
};

/// A small mean is drawn by multiplying uniform numbers. A larger one is drawn by Devroye's
/// rejection method, as an offset from the mode. Its envelope has a half normal curve on each side,
/// three single values between them, and an exponential tail beyond `reach_`.
template <class Integer>
class Poisson {
 public:
  using result_type = Integer;

  Poisson() : Poisson(1) {}
  explicit Poisson(double mean) : mean_(mean) {
    threshold_ = mean < least_for_rejection ? std::exp(-mean) : std::log(mean);
    if (mean < least_for_rejection) return;
    const double mode = std::floor(mean);
    log_factorial_ = std::lgamma(mode + 1);
    left_scale_ = std::sqrt(mode);
    reach_ = std::round(
        std::fmax(6.0, std::fmin(mode, std::sqrt(2 * mode * std::log(32 * mode / quarter_pi)))));
    const double width = 2 * mode + reach_;
    right_scale_ = std::sqrt(width / 2);
    inverse_width_ = 1 / width;
    right_area_ = std::sqrt(quarter_pi * width) * std::exp(inverse_width_);
    tail_area_ = 2 * width * std::exp(-reach_ * inverse_width_ * (1 + reach_ / 2)) / reach_;
  }
  bool operator==(const Poisson&) const = default;

  constexpr double mean() const { return mean_; }
  constexpr Integer min() const { return 0; }
  constexpr Integer max() const { return numeric_limits<Integer>::max(); }

  Integer draw(auto& engine, StandardNormal<double>& normal) const {
    if (mean_ >= least_for_rejection) return draw_by_rejection(engine, normal);
    Integer count = 0;
    for (double product = 1; (product *= ringlet_detail::unit(engine)) > threshold_;) ++count;
    return count;
  }

 private:
  static constexpr double least_for_rejection = 12;

  Integer draw_by_rejection(auto& engine, StandardNormal<double>& normal) const {
    const double mode = std::floor(mean_);
    const double left_end = left_scale_ * root_half_pi;
    const double right_end = right_area_ + left_end;
    const double singles_end = right_end + 1 + 1 + 1.0129030479320018;  // The last is exp(1 / 78).
    while (true) {
      const double place = (tail_area_ + singles_end) * ringlet_detail::unit(engine);
      const double slack = ringlet_detail::unit_exponential(engine);
      double offset;
      double log_height;
      if (place <= left_end) {
        const double x = normal(engine);
        offset = std::floor(-std::abs(x) * left_scale_ - 1);
        log_height = -x * x / 2;
        if (offset < -mode) continue;
      } else if (place <= right_end) {
        const double x = 1 + std::abs(normal(engine)) * right_scale_;
        offset = std::ceil(x);
        log_height = x * (2 - x) * inverse_width_;
        if (offset > reach_) continue;
      } else if (place <= singles_end) {
        offset = place <= right_end + 1 ? -1 : place <= right_end + 1 + 1 ? 0 : 1;
        log_height = offset == 1 ? 1.0 / 78 : 0;
      } else {
        const double x =
            reach_ + ringlet_detail::unit_exponential(engine) * (2 * (2 * mode + reach_)) / reach_;
        offset = std::ceil(x);
        log_height = -reach_ * inverse_width_ * (1 + x / 2);
      }
      const double count = mode + offset;
      if (log_height - slack - offset * threshold_ <= log_factorial_ - std::lgamma(count + 1) &&
          !exceeds<Integer>(count))
        return static_cast<Integer>(count);
    }
  }

  double mean_;
  double threshold_;  ///< The mean's logarithm under rejection, and otherwise exp(-mean).
  double log_factorial_ = 0;
  double left_scale_ = 0;
  double reach_ = 0;
  double right_scale_ = 0;
  double inverse_width_ = 0;
  double right_area_ = 0;
  double tail_area_ = 0;
};

/// Counts the rarer outcome. A small mean is drawn by adding waiting times. A larger one is drawn
/// by Devroye's rejection method for the nearest whole mean below, and by waiting times for the
/// rest. The envelope has a half normal curve and an exponential tail on each side of the mode.
template <class Integer>
class Binomial {
 public:
  using result_type = Integer;

  Binomial() : Binomial(1) {}
  explicit Binomial(Integer t, double p = 0.5) : t_(t), p_(p) {
    time_allowed_ = -std::log(1 - rarer());
    if (only_waits_) return;
    const double mode = std::floor(t * rarer());
    const double hit = mode / t;
    const double miss = 1 - hit;
    const auto reach = [&](double ratio) {
      return std::round(std::fmax(1.0, std::sqrt(mode * miss * std::log(ratio))));
    };
    const auto tail_area = [](double factor, double scale, double from) {
      return factor * 2 * (scale * scale) / from * std::exp(-from * from / (2 * (scale * scale)));
    };
    time_allowed_ = -std::log(1 - (rarer() - hit) / miss);
    right_reach_ = reach(32 * mode / (81 * quarter_pi * miss));
    left_reach_ = reach(32.0 * t * miss / (quarter_pi * hit));
    right_scale_ = std::sqrt(mode * miss) * (1 + right_reach_ / (4 * mode));
    left_scale_ = std::sqrt(mode * miss) * (1 + left_reach_ / (4.0 * t * miss));
    right_lift_ = 2 * right_reach_ / mode;
    right_end_ = std::exp(right_lift_) * right_scale_ * root_half_pi;
    right_tail_end_ =
        left_end() + tail_area(std::exp(right_reach_ / (t * miss)), right_scale_, right_reach_);
    whole_area_ = right_tail_end_ + tail_area(1, left_scale_, left_reach_);
    log_factorials_ = log_factorials(mode);
    log_odds_ = std::log(hit / miss);
  }
  bool operator==(const Binomial&) const = default;

  constexpr Integer t() const { return t_; }
  constexpr double p() const { return p_; }
  constexpr Integer min() const { return 0; }
  constexpr Integer max() const { return t_; }

  Integer draw(auto& engine, StandardNormal<double>& normal) const {
    Integer count = only_waits_ ? 0 : draw_by_rejection(engine, normal);
    for (double waited = 0; count != t_; ++count) {
      waited += ringlet_detail::unit_exponential(engine) / (t_ - count);
      if (waited > time_allowed_) break;
    }
    return rarer() == p_ ? count : t_ - count;
  }

 private:
  constexpr double rarer() const { return p_ <= 0.5 ? p_ : 1 - p_; }
  constexpr double left_end() const { return right_end_ + left_scale_ * root_half_pi; }
  double log_factorials(double count) const {
    return std::lgamma(count + 1) + std::lgamma(t_ - count + 1);
  }

  Integer draw_by_rejection(auto& engine, StandardNormal<double>& normal) const {
    const double mode = std::floor(t_ * rarer());
    while (true) {
      const double place = whole_area_ * ringlet_detail::unit(engine);
      const bool in_tail = place > left_end();
      const bool on_right = place <= (in_tail ? right_tail_end_ : right_end_);
      const double scale = on_right ? right_scale_ : left_scale_;
      const double reach = on_right ? right_reach_ : left_reach_;
      double distance;
      double log_height;
      if (in_tail) {
        const double width = 2 * (scale * scale);
        distance = reach + width * ringlet_detail::unit_exponential(engine) / reach;
        log_height =
            on_right ? reach * (1 / (t_ - mode) - distance / width) : -reach * distance / width;
        log_height -= ringlet_detail::unit_exponential(engine);
      } else {
        const double x = normal(engine);
        distance = scale * std::abs(x);
        if (distance >= reach) continue;
        log_height =
            -ringlet_detail::unit_exponential(engine) - x * x / 2 + (on_right ? right_lift_ : 0);
      }
      const double offset = std::floor(on_right ? distance : -distance);
      const double count = mode + offset;
      if (count >= 0 && count <= t_ &&
          log_height <= log_factorials_ - log_factorials(count) + offset * log_odds_)
        return static_cast<Integer>(count);
    }
  }

  Integer t_;
  double p_;
  double time_allowed_;
  double right_reach_ = 0;
  double left_reach_ = 0;
  double right_scale_ = 0;
  double left_scale_ = 0;
  double right_lift_ = 0;
  double right_end_ = 0;
  double right_tail_end_ = 0;
  double whole_area_ = 0;
  double log_factorials_ = 0;
  double log_odds_ = 0;
  bool only_waits_ = t_ * rarer() < 8;
};

template <class Integer>
class NegativeBinomial {
 public:
  using result_type = Integer;

  constexpr NegativeBinomial() : NegativeBinomial(1) {}
  constexpr explicit NegativeBinomial(Integer k, double p = 0.5) : k_(k), p_(p) {}
  bool operator==(const NegativeBinomial&) const = default;

  constexpr Integer k() const { return k_; }
  constexpr double p() const { return p_; }
  constexpr Integer min() const { return 0; }
  constexpr Integer max() const { return numeric_limits<Integer>::max(); }

  Gamma<double> inner() const { return Gamma<double>(k_, (1 - p_) / p_); }
  Integer draw(auto& engine, GammaSource<double>& gamma) const {
    StandardNormal<double> normal;
    return Poisson<Integer>{gamma(engine, inner())}.draw(engine, normal);
  }

 private:
  Integer k_;
  double p_;
};

}  // namespace ringlet_detail

template <class Integer = int>
struct uniform_int_distribution
    : ringlet_detail::Distribution<ringlet_detail::UniformInt<Integer>> {
  using uniform_int_distribution::Distribution::Distribution;
  constexpr explicit uniform_int_distribution(Integer a, Integer b = numeric_limits<Integer>::max())
      : uniform_int_distribution(ringlet_detail::UniformInt<Integer>(a, b)) {}
};

struct bernoulli_distribution : ringlet_detail::Distribution<ringlet_detail::Bernoulli> {
  using bernoulli_distribution::Distribution::Distribution;
  constexpr explicit bernoulli_distribution(double p)
      : bernoulli_distribution(ringlet_detail::Bernoulli(p)) {}
};

template <class Integer = int>
struct geometric_distribution : ringlet_detail::Distribution<ringlet_detail::Geometric<Integer>> {
  using geometric_distribution::Distribution::Distribution;
  constexpr explicit geometric_distribution(double p)
      : geometric_distribution(ringlet_detail::Geometric<Integer>(p)) {}
};

template <class Integer = int>
struct poisson_distribution : ringlet_detail::Distribution<ringlet_detail::Poisson<Integer>,
                                                           ringlet_detail::StandardNormal<double>> {
  using poisson_distribution::Distribution::Distribution;
  constexpr explicit poisson_distribution(double mean)
      : poisson_distribution(ringlet_detail::Poisson<Integer>(mean)) {}
};

template <class Integer = int>
struct binomial_distribution
    : ringlet_detail::Distribution<ringlet_detail::Binomial<Integer>,
                                   ringlet_detail::StandardNormal<double>> {
  using binomial_distribution::Distribution::Distribution;
  constexpr explicit binomial_distribution(Integer t, double p = 0.5)
      : binomial_distribution(ringlet_detail::Binomial<Integer>(t, p)) {}
};

template <class Integer = int>
struct negative_binomial_distribution
    : ringlet_detail::Distribution<ringlet_detail::NegativeBinomial<Integer>,
                                   ringlet_detail::GammaSource<double>> {
  using negative_binomial_distribution::Distribution::Distribution;
  constexpr explicit negative_binomial_distribution(Integer k, double p = 0.5)
      : negative_binomial_distribution(ringlet_detail::NegativeBinomial<Integer>(k, p)) {}
};

}  // namespace std

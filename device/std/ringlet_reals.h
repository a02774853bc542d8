// The distributions of real numbers. See <random> for what must match the host.
#pragma once
#include <ringlet_distribution.h>

namespace std {
namespace ringlet_detail {

template <class Real>
class UniformReal {
 public:
  using result_type = Real;

  constexpr UniformReal() : UniformReal(0) {}
  constexpr explicit UniformReal(Real a, Real b = 1) : a_(a), b_(b) {}
  bool operator==(const UniformReal&) const = default;

  constexpr Real a() const { return a_; }
  constexpr Real b() const { return b_; }
  constexpr Real min() const { return a_; }
  constexpr Real max() const { return b_; }

  constexpr Real draw(auto& engine) const { return unit<Real>(engine) * (b_ - a_) + a_; }

 private:
  Real a_;
  Real b_;
};

template <class Real>
class Exponential {
 public:
  using result_type = Real;

  constexpr Exponential() : Exponential(1) {}
  constexpr explicit Exponential(Real lambda) : lambda_(lambda) {}
  bool operator==(const Exponential&) const = default;

  constexpr Real lambda() const { return lambda_; }
  constexpr Real min() const { return 0; }
  constexpr Real max() const { return numeric_limits<Real>::max(); }

  Real draw(auto& engine) const { return unit_exponential<Real>(engine) / lambda_; }

 private:
  Real lambda_;
};

template <class Real>
class Weibull {
 public:
  using result_type = Real;

  constexpr Weibull() : Weibull(1) {}
  constexpr explicit Weibull(Real a, Real b = 1) : a_(a), b_(b) {}
  bool operator==(const Weibull&) const = default;

  constexpr Real a() const { return a_; }
  constexpr Real b() const { return b_; }
  constexpr Real min() const { return 0; }
  constexpr Real max() const { return numeric_limits<Real>::max(); }

  Real draw(auto& engine) const { return b_ * std::pow(unit_exponential<Real>(engine), 1 / a_); }

 private:
  Real a_;
  Real b_;
};

template <class Real>
class ExtremeValue {
 public:
  using result_type = Real;

  constexpr ExtremeValue() : ExtremeValue(0) {}
  constexpr explicit ExtremeValue(Real a, Real b = 1) : a_(a), b_(b) {}
  bool operator==(const ExtremeValue&) const = default;

  constexpr Real a() const { return a_; }
  constexpr Real b() const { return b_; }
  constexpr Real min() const { return numeric_limits<Real>::lowest(); }
  constexpr Real max() const { return numeric_limits<Real>::max(); }

  Real draw(auto& engine) const { return a_ - b_ * std::log(unit_exponential<Real>(engine)); }

 private:
  Real a_;
  Real b_;
};

template <class Real>
class Cauchy {
 public:
  using result_type = Real;

  constexpr Cauchy() : Cauchy(0) {}
  constexpr explicit Cauchy(Real a, Real b = 1) : a_(a), b_(b) {}
  bool operator==(const Cauchy&) const = default;

  constexpr Real a() const { return a_; }
  constexpr Real b() const { return b_; }
  constexpr Real min() const { return numeric_limits<Real>::lowest(); }
  constexpr Real max() const { return numeric_limits<Real>::max(); }

  Real draw(auto& engine) const {
    Real turn = 0.5;
    while (turn == 0.5) turn = unit<Real>(engine);
    return a_ + b_ * std::tan(static_cast<Real>(3.141592653589793) * turn);
  }

 private:
  Real a_;
  Real b_;
};

/// Marsaglia's polar method, which makes two standard normal numbers at a time.
template <class Real>
class NormalPairs {
 public:
  constexpr void reset() { has_spare_ = false; }
  constexpr bool operator==(const NormalPairs& other) const {
    return has_spare_ == other.has_spare_ && (!has_spare_ || spare_ == other.spare_);
  }

  Real next(auto& engine) {
    has_spare_ = !has_spare_;
    if (!has_spare_) return spare_;
    while (true) {
      const Real x = 2 * unit<Real>(engine) - 1;
      const Real y = 2 * unit<Real>(engine) - 1;
      const Real square = x * x + y * y;
      if (square > 1 || square == 0) continue;
      const Real scale = std::sqrt(-2 * std::log(square) / square);
      spare_ = x * scale;
      return y * scale;
    }
  }

 private:
  Real spare_ = 0;
  bool has_spare_ = false;
};

template <class Real>
class Normal {
 public:
  using result_type = Real;

  constexpr Normal() : Normal(0) {}
  constexpr explicit Normal(Real mean, Real stddev = 1) : mean_(mean), stddev_(stddev) {}
  bool operator==(const Normal&) const = default;

  constexpr Real mean() const { return mean_; }
  constexpr Real stddev() const { return stddev_; }
  constexpr Real min() const { return numeric_limits<Real>::lowest(); }
  constexpr Real max() const { return numeric_limits<Real>::max(); }

  Real draw(auto& engine, NormalPairs<Real>& pairs) const {
    return pairs.next(engine) * stddev_ + mean_;
  }

 private:
  Real mean_;
  Real stddev_;
};

template <class Real>
using StandardNormal = Distribution<Normal<Real>, NormalPairs<Real>>;

template <class Real>
class Lognormal {
 public:
  using result_type = Real;

  constexpr Lognormal() : Lognormal(0) {}
  constexpr explicit Lognormal(Real m, Real s = 1) : m_(m), s_(s) {}
  bool operator==(const Lognormal&) const = default;

  constexpr Real m() const { return m_; }
  constexpr Real s() const { return s_; }
  constexpr Real min() const { return 0; }
  constexpr Real max() const { return numeric_limits<Real>::max(); }

  Real draw(auto& engine, StandardNormal<Real>& normal) const {
    return std::exp(s_ * normal(engine) + m_);
  }

 private:
  Real m_;
  Real s_;
};

/// Marsaglia and Tsang's method. A shape below 1 is drawn as one greater by 1, and then scaled.
template <class Real>
class Gamma {
 public:
  using result_type = Real;

  Gamma() : Gamma(1) {}
  explicit Gamma(Real alpha, Real beta = 1) : alpha_(alpha), beta_(beta) {}
  bool operator==(const Gamma&) const = default;

  constexpr Real alpha() const { return alpha_; }
  constexpr Real beta() const { return beta_; }
  constexpr Real min() const { return 0; }
  constexpr Real max() const { return numeric_limits<Real>::max(); }

  Real draw(auto& engine, StandardNormal<Real>& normal) const {
    while (true) {
      const Real x = normal(engine);
      const Real root = 1 + spread_ * x;
      if (root <= 0) continue;
      const Real cube = root * root * root;
      const Real u = unit<Real>(engine);
      const bool squeezed = u <= 1 - 0.0331 * x * x * x * x;
      if (!squeezed && std::log(u) > 0.5 * x * x + centre() * (1.0 - cube + std::log(cube)))
        continue;
      if (alpha_ == shape_) return centre() * cube * beta_;
      Real share = 0;
      while (share == 0) share = unit<Real>(engine);
      return std::pow(share, 1 / alpha_) * centre() * cube * beta_;
    }
  }

 private:
  constexpr Real centre() const { return shape_ - Real{1} / 3; }

  Real alpha_;
  Real beta_;
  Real shape_ = alpha_ < 1 ? alpha_ + 1 : alpha_;
  Real spread_ = 1 / std::sqrt(9 * centre());
};

template <class Real>
using GammaSource = Distribution<Gamma<Real>, StandardNormal<Real>>;

template <class Real>
class ChiSquared {
 public:
  using result_type = Real;

  constexpr ChiSquared() : ChiSquared(1) {}
  constexpr explicit ChiSquared(Real n) : n_(n) {}
  bool operator==(const ChiSquared&) const = default;

  constexpr Real n() const { return n_; }
  constexpr Real min() const { return 0; }
  constexpr Real max() const { return numeric_limits<Real>::max(); }

  Gamma<Real> inner() const { return Gamma<Real>{n_ / 2}; }
  Real draw(auto& engine, GammaSource<Real>& gamma) const { return 2 * gamma(engine, inner()); }

 private:
  Real n_;
};

}  // namespace ringlet_detail

template <class Real = double>
struct uniform_real_distribution : ringlet_detail::Distribution<ringlet_detail::UniformReal<Real>> {
  using uniform_real_distribution::Distribution::Distribution;
  constexpr explicit uniform_real_distribution(Real a, Real b = 1)
      : uniform_real_distribution(ringlet_detail::UniformReal<Real>(a, b)) {}
};

template <class Real = double>
struct exponential_distribution : ringlet_detail::Distribution<ringlet_detail::Exponential<Real>> {
  using exponential_distribution::Distribution::Distribution;
  constexpr explicit exponential_distribution(Real lambda)
      : exponential_distribution(ringlet_detail::Exponential<Real>(lambda)) {}
};

template <class Real = double>
struct weibull_distribution : ringlet_detail::Distribution<ringlet_detail::Weibull<Real>> {
  using weibull_distribution::Distribution::Distribution;
  constexpr explicit weibull_distribution(Real a, Real b = 1)
      : weibull_distribution(ringlet_detail::Weibull<Real>(a, b)) {}
};

template <class Real = double>
struct extreme_value_distribution
    : ringlet_detail::Distribution<ringlet_detail::ExtremeValue<Real>> {
  using extreme_value_distribution::Distribution::Distribution;
  constexpr explicit extreme_value_distribution(Real a, Real b = 1)
      : extreme_value_distribution(ringlet_detail::ExtremeValue<Real>(a, b)) {}
};

template <class Real = double>
struct cauchy_distribution : ringlet_detail::Distribution<ringlet_detail::Cauchy<Real>> {
  using cauchy_distribution::Distribution::Distribution;
  constexpr explicit cauchy_distribution(Real a, Real b = 1)
      : cauchy_distribution(ringlet_detail::Cauchy<Real>(a, b)) {}
};

template <class Real = double>
struct normal_distribution : ringlet_detail::Distribution<ringlet_detail::Normal<Real>,
                                                          ringlet_detail::NormalPairs<Real>> {
  using normal_distribution::Distribution::Distribution;
  constexpr explicit normal_distribution(Real mean, Real stddev = 1)
      : normal_distribution(ringlet_detail::Normal<Real>(mean, stddev)) {}
};

template <class Real = double>
struct lognormal_distribution : ringlet_detail::Distribution<ringlet_detail::Lognormal<Real>,
                                                             ringlet_detail::StandardNormal<Real>> {
  using lognormal_distribution::Distribution::Distribution;
  constexpr explicit lognormal_distribution(Real m, Real s = 1)
      : lognormal_distribution(ringlet_detail::Lognormal<Real>(m, s)) {}
};

template <class Real = double>
struct gamma_distribution : ringlet_detail::Distribution<ringlet_detail::Gamma<Real>,
                                                         ringlet_detail::StandardNormal<Real>> {
  using gamma_distribution::Distribution::Distribution;
  constexpr explicit gamma_distribution(Real alpha, Real beta = 1)
      : gamma_distribution(ringlet_detail::Gamma<Real>(alpha, beta)) {}
};

template <class Real = double>
struct chi_squared_distribution : ringlet_detail::Distribution<ringlet_detail::ChiSquared<Real>,
                                                               ringlet_detail::GammaSource<Real>> {
  using chi_squared_distribution::Distribution::Distribution;
  constexpr explicit chi_squared_distribution(Real n)
      : chi_squared_distribution(ringlet_detail::ChiSquared<Real>(n)) {}
};

}  // namespace std

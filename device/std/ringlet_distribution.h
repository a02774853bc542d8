// What the random number distributions share. See <random> for what must match the host.
#pragma once
#include <ringlet_draws.h>

#include <cmath>

namespace std::ringlet_detail {

template <class Real = double, class Engine>
constexpr Real unit(Engine& engine) {
  return std::generate_canonical<Real, numeric_limits<Real>::digits>(engine);
}

template <class Real = double, class Engine>
Real unit_exponential(Engine& engine) {
  return -std::log(1 - ringlet_detail::unit<Real>(engine));
}

/// A distribution starts with its parameters, and takes their accessors by inheriting them. If it
/// keeps values between draws, `Kept` is their type, and is passed to the parameters' `draw`.
template <class Parameters, class Kept = void>
class Distribution : public Parameters {
 public:
  using param_type = Parameters;

  constexpr Distribution() : Distribution(Parameters{}) {}
  constexpr explicit Distribution(const Parameters& parameters) : Parameters(parameters) {
    param(parameters);
  }

  constexpr Parameters param() const { return *this; }
  constexpr void param(const Parameters& parameters) {
    static_cast<Parameters&>(*this) = parameters;
    // The host draws with the parameters that an inner distribution holds.
    if constexpr (requires { parameters.inner(); }) kept_.param(parameters.inner());
  }
  constexpr void reset() { kept_.reset(); }

  constexpr auto operator()(auto& engine) { return (*this)(engine, *this); }
  constexpr auto operator()(auto& engine, const Parameters& parameters) {
    return parameters.draw(engine, kept_);
  }

  bool operator==(const Distribution&) const = default;

 private:
  Kept kept_;
};

template <class Parameters>
class Distribution<Parameters, void> : public Parameters {
 public:
  using param_type = Parameters;

  Distribution() = default;
  constexpr explicit Distribution(const Parameters& parameters) : Parameters(parameters) {}

  constexpr Parameters param() const { return *this; }
  constexpr void param(const Parameters& parameters) {
    static_cast<Parameters&>(*this) = parameters;
  }
  constexpr void reset() {}

  constexpr auto operator()(auto& engine) { return this->draw(engine); }
  constexpr auto operator()(auto& engine, const Parameters& parameters) {
    return parameters.draw(engine);
  }
};

}  // namespace std::ringlet_detail

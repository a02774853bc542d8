// <random>'s engines and distributions, kept in a state.
#pragma once

#include <cstdint>
#include <random>
#include <ringlet/actor.hpp>

#include "findings.hpp"

namespace library {

struct Roll {};
struct Reseed {
  std::uint32_t seed;
};

struct Dice {
  std::minstd_rand small;
  std::mt19937 twister;
  std::mt19937_64 wide;
  std::ranlux24 luxury;
  std::knuth_b shuffled;

  std::uniform_int_distribution<int> die{-3, 6};
  std::uniform_int_distribution<std::uint64_t> huge;
  std::uniform_real_distribution<float> fraction{-1, 3};
  std::bernoulli_distribution coin{0.3};
  std::geometric_distribution<short> wait{0.2};
  std::poisson_distribution<int> few;
  std::poisson_distribution<long> many;
  std::binomial_distribution<int> trials;
  std::negative_binomial_distribution<int> failures;
  std::normal_distribution<float> noise{2, 3};
  std::exponential_distribution<double> gap{4};
  std::lognormal_distribution<double> size{1, 0.5};
  std::gamma_distribution<double> load;
  std::chi_squared_distribution<double> error;
  std::weibull_distribution<double> life{2, 3};
  std::extreme_value_distribution<double> flood{1, 2};
  std::cauchy_distribution<double> outlier{1, 2};

  Findings found;

  /// Sets what each of these derives from its arguments, for another backend to draw from.
  void on(Reseed reseed) {
    std::seed_seq seeds{reseed.seed, 7U};
    small.seed(reseed.seed);
    twister.seed(seeds);
    wide.seed(reseed.seed);
    luxury.seed(reseed.seed);
    shuffled.seed(seeds);
    few = std::poisson_distribution<int>{3.5};
    many = std::poisson_distribution<long>{40.5 + reseed.seed};
    trials = std::binomial_distribution<int>{200, 0.7};
    failures = std::negative_binomial_distribution<int>{4, 0.3};
    load.param(decltype(load)::param_type{0.6, 2});
    error = std::chi_squared_distribution<double>{5};
  }

  const Findings& on(Roll /*roll*/) {
    found.size = 0;
    // The compiler chooses the order of a call's arguments, so no line draws twice from an engine.
    for (int round = 0; round < 5; ++round) {
      twister.discard(100);
      found.exact(__LINE__, small(), twister(), wide(), luxury(), shuffled());
      found.exact(__LINE__, die(small), die(twister), die(wide));
      found.exact(__LINE__, huge(small), huge(twister), huge(wide));
      found.exact(__LINE__, fraction(small), coin(twister),
                  std::generate_canonical<double, 53>(wide));
      found.exact(__LINE__, wait(small), few(twister), many(wide));
      found.exact(__LINE__, trials(small), failures(wide));
      found.near(__LINE__, noise(twister), gap(small), size(wide));
      found.near(__LINE__, load(small), error(wide));
      found.near(__LINE__, life(twister), flood(small), outlier(wide));
    }
    return found;
  }
};
RINGLET_ACTOR(Dice, Roll, Reseed);

}  // namespace library

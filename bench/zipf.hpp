#pragma once

#include <cmath>
#include <random>
#include <vector>

#include "load.hpp"

namespace bench {

/// Actors' indices, drawn Zipf 0.99. The ranks are spread over the group, as hashed keys would be.
inline std::vector<std::uint32_t> zipf_draws() {
  std::vector<double> weights(actor_count);
  for (std::uint32_t rank = 0; rank < actor_count; ++rank)
    weights[rank] = std::pow(rank + 1, -0.99);
  std::discrete_distribution<std::uint32_t> ranks{weights.begin(), weights.end()};
  std::mt19937 random{1};
  std::vector<std::uint32_t> draws(std::size_t{4} * actor_count);
  for (std::uint32_t& draw : draws) draw = ranks(random) * 0x9E3779B1U % actor_count;
  return draws;
}

}  // namespace bench

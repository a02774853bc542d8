#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "load.hpp"

namespace bench {

using Clock = std::chrono::steady_clock;

/// How long every rate is sustained, at least.
inline constexpr std::chrono::duration<double> sustained{2.0};

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>{Clock::now() - start}.count();
}

inline void require(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error{"wrong result: " + what};
}

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

/// In microseconds.
struct Latencies {
  double p50;
  double p99;
  double p9999;
};

/// Times `trip(i)` for i = 1, 2, and so on. A random pause of 2 to 4 us comes before each, so that
/// the calls do not fall into step with a poller.
template <class Trip>
Latencies time_round_trips(std::chrono::duration<double> how_long, Trip trip) {
  constexpr std::chrono::milliseconds warm_up{30};
  std::vector<double> micros;
  micros.reserve(1 << 20);
  const auto began = Clock::now();
  for (std::uint32_t i = 1; micros.empty() || Clock::now() - began < how_long; ++i) {
    const auto resume = Clock::now() + std::chrono::nanoseconds{2000 + scramble(i) % 2000};
    while (Clock::now() < resume) {
    }
    const auto start = Clock::now();
    trip(i);
    if (start - began > warm_up) micros.push_back(seconds_since(start) * 1e6);
  }
  std::sort(micros.begin(), micros.end());
  const auto at = [&](std::size_t per_10000) { return micros[micros.size() * per_10000 / 10000]; };
  return {at(5000), at(9900), at(9999)};
}

}  // namespace bench

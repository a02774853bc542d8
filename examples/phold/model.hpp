// PHOLD, the usual benchmark of parallel simulators. Each event makes its process schedule one
// more, for a random process and after a random delay. It is all in integers, so every engine must
// give the same count and digest.
#pragma once

#include <bit>
#include <cstdint>

namespace phold {

struct Model {
  std::uint32_t processes = 0;
  std::uint32_t events_each = 0;  ///< How many events each process schedules at tick 0.
  std::uint32_t lookahead = 0;
  std::uint32_t mean = 0;            ///< Of the delay beyond the lookahead.
  std::uint32_t remote_percent = 0;  ///< The other events stay with their process.
  std::uint64_t seed = 0;
};

struct Draw {
  std::uint32_t process;
  std::uint64_t delay;
};

constexpr std::uint64_t split_mix(std::uint64_t x) {
  x += 0x9E3779B97F4A7C15;
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

/// The receiver and the delay of a process's `n`th event.
constexpr Draw draw(const Model& model, std::uint32_t process, std::uint32_t n) {
  const std::uint64_t for_receiver = split_mix(model.seed + (std::uint64_t{process} << 32 | n));
  const std::uint64_t for_delay = split_mix(for_receiver);
  // The binary logarithm of a uniform number, in 1024ths and linear between the powers of two,
  // stands in for an exponential one. Its mean is 1,536.
  const std::uint32_t uniform = static_cast<std::uint32_t>(for_delay) | 1;
  const auto whole = static_cast<std::uint32_t>(std::countl_zero(uniform));
  const std::uint64_t logarithm = whole * 1024 + 1023 - (uniform << whole >> 21) % 1024;
  const bool is_remote = static_cast<std::uint32_t>(for_delay >> 32) % 100 < model.remote_percent;
  const auto other = static_cast<std::uint32_t>((for_receiver >> 32) * model.processes >> 32);
  return {is_remote ? other : process, model.lookahead + logarithm * model.mean / 1536};
}

/// Adds an event to its process's digest. The model's digest is the sum of those.
constexpr std::uint64_t with_event(std::uint64_t digest, std::uint64_t tick) {
  return digest * 0x100000001B3 + tick;
}

struct Outcome {
  std::uint64_t events = 0;
  std::uint64_t digest = 0;

  friend bool operator==(const Outcome&, const Outcome&) = default;
};

}  // namespace phold

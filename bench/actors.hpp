#pragma once

#include <cstdint>
#include <ringlet/actor.hpp>

namespace bench {

/// A power of two, so that picking an actor is a mask here as it is in the baseline.
inline constexpr std::uint32_t actor_count = 1 << 20;

constexpr std::uint32_t scramble(std::uint32_t x) {
  x = (x ^ x >> 15) * 0x2C1B3C6DU;
  x = (x ^ x >> 12) * 0x297A2D39U;
  return x ^ x >> 15;
}

struct Add {
  std::uint64_t amount;
};

/// Answers with the new total.
struct Accumulator {
  std::uint64_t total = 0;

  std::uint64_t on(Add add) { return total += add.amount; }
};
RINGLET_ACTOR(Accumulator, Add);

/// The same, with a block of its own.
struct DedicatedAccumulator : Accumulator {
  static constexpr ringlet::Traits traits{.team = ringlet::TeamSize::dedicated};
};
RINGLET_ACTOR(DedicatedAccumulator, Add);

/// Goes on to a random actor of the group.
struct Wander {
  std::uint32_t seed;
  std::uint32_t hops_left;
};

/// Goes on to the actor `stride` further along.
struct Stride {
  std::uint32_t stride;
  std::uint32_t hops_left;
};

struct Relay {
  std::uint32_t visits = 0;
  std::uint32_t entropy = 0;

  void on(ringlet::Context<Relay>& ctx, Wander token) {
    ++visits;
    entropy += token.seed;
    if (token.hops_left == 0) return;
    const std::uint32_t seed = scramble(entropy + ctx.index() * 0x9E3779B1U + visits);
    ctx.tell(ctx.group()[seed % actor_count], Wander{seed, token.hops_left - 1});
  }

  void on(ringlet::Context<Relay>& ctx, Stride token) {
    ++visits;
    if (token.hops_left == 0) return;
    const ringlet::Group<Relay> ring = ctx.group();
    ctx.tell(ring[(ctx.index() + token.stride) & (ring.size() - 1)],
             Stride{token.stride, token.hops_left - 1});
  }
};
RINGLET_ACTOR(Relay, Wander, Stride);

}  // namespace bench

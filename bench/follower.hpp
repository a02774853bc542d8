// A family of 64 actor types, each with a handler of its own. This file declares none of them.
#pragma once

#include <cstdint>
#include <ringlet/actor.hpp>

#include "load.hpp"

namespace bench {

struct Pass {
  std::uint32_t seed;
  std::uint32_t hops_left;
};

struct Follow {
  ringlet::Recipient<Pass> next[2];
};

/// Passes each token on to one of the two actors that it follows, which may be of any type. With
/// only one, tokens that met at an actor would stay together.
template <std::uint32_t Number>
struct Follower {
  Follow followed;
  std::uint32_t visits = 0;
  std::uint32_t entropy = 0;

  void on(Follow follow) { followed = follow; }

  void on(ringlet::Context<Follower>& ctx, Pass token) {
    ++visits;
    entropy = scramble_as<Number>(entropy + token.seed);
    const auto [left, right] = followed.next;
    if (token.hops_left != 0)
      ctx.tell(entropy % 2 == 0 ? left : right, Pass{entropy, token.hops_left - 1});
  }
};

}  // namespace bench

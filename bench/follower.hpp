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
  ringlet::Recipient<Pass> next;
};

/// Passes each token on to the one actor that it follows, which may be of any type.
template <std::uint32_t Number>
struct Follower {
  ringlet::Recipient<Pass> next;
  std::uint32_t visits = 0;
  std::uint32_t entropy = 0;

  void on(Follow follow) { next = follow.next; }

  void on(ringlet::Context<Follower>& ctx, Pass token) {
    ++visits;
    entropy = scramble_as<Number>(entropy + token.seed);
    if (token.hops_left != 0) ctx.tell(next, Pass{entropy, token.hops_left - 1});
  }
};

}  // namespace bench

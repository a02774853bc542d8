// Actors that fill a pool or a keyed group, as a binomial tree.
#pragma once

#include <cstdint>
#include <ringlet/actor.hpp>

namespace bench {

struct Divide {
  std::uint32_t depth;
};
struct CountOne {};

struct PooledCell {
  static constexpr ringlet::Traits traits{.lifecycle = true};

  static void on(ringlet::Context<PooledCell>& ctx, Divide divide) {
    for (std::uint32_t depth = 0; depth < divide.depth; ++depth)
      ctx.tell(ctx.spawn(ctx.pool()), Divide{depth});
  }
  static std::uint64_t on(CountOne /*count*/) { return 1; }
};
RINGLET_ACTOR(PooledCell, Divide, CountOne);

struct KeyedCell {
  static constexpr ringlet::Traits traits{.key = ringlet::KeyKind::integer};

  static void on(ringlet::Context<KeyedCell>& ctx, Divide divide) {
    for (std::uint32_t depth = 0; depth < divide.depth; ++depth)
      ctx.tell(ctx.keyed()[ctx.key() + (1U << depth)], Divide{depth});
  }
  static std::uint64_t on(CountOne /*count*/) { return 1; }
};
RINGLET_ACTOR(KeyedCell, Divide, CountOne);

}  // namespace bench

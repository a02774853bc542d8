#pragma once

#include <cstdint>
#include <ringlet/actor.hpp>

namespace test {

struct Ball {
  std::uint32_t number;
};

struct Volley;
struct Serve {
  ringlet::Group<Volley> opponents;
};

/// Keeps several numbered balls in play with the opponent of the same index, for good.
struct Volley {
  ringlet::Ref<Volley> opponent{};
  std::uint32_t sent = 0;
  std::uint32_t received = 0;
  std::uint32_t out_of_order = 0;

  void on(ringlet::Context<Volley>& ctx, Serve serve) {
    opponent = serve.opponents[ctx.index()];
    while (sent < 64) ctx.tell(opponent, Ball{sent++});
  }
  void on(ringlet::Context<Volley>& ctx, Ball ball) {
    if (ball.number != received++) ++out_of_order;
    if (opponent) ctx.tell(opponent, Ball{sent++});
  }
};
RINGLET_ACTOR(Volley, Serve, Ball);

}  // namespace test

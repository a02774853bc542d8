// It is given to no ringlet_add_actors, and needs more of a node than the actors that are.
#pragma once

#include <cstdint>
#include <ringlet/actor.hpp>

#ifndef LATE_BONUS
#define LATE_BONUS 0
#endif

namespace test {

struct Bulky {
  std::uint32_t values[10'000];
};

struct Latecomer {
  static constexpr ringlet::Traits traits{.timers = true, .team = ringlet::TeamSize::block};
  struct Scratch {
    std::uint32_t cells[8000];
  };
  struct Wake {};

  ringlet::Promise<std::uint32_t> asker{};
  std::uint32_t last = 0;

  void on(ringlet::Context<Latecomer>& ctx, const Bulky& bulky,
          ringlet::Promise<std::uint32_t> promise) {
    asker = promise;
    last = bulky.values[9999];
    ctx.after(std::chrono::milliseconds{1}, Wake{});
  }
  void on(ringlet::Context<Latecomer>& ctx, Wake /*wake*/) const {
    ctx.answer(asker, last + LATE_BONUS);
  }
};
RINGLET_ACTOR(Latecomer, Bulky, Latecomer::Wake);

}  // namespace test

// Actors whose handlers fault or take too long, one for each way in which a GPU runs a handler.
#pragma once

#include <array>
#include <cstdint>
#include <ringlet/actor.hpp>

#include "stalling.hpp"

#ifndef __CUDACC_RTC__
#include <stdexcept>
#endif

namespace sabotage {

struct Poke {};
/// A trap on a GPU, and an exception on the CPU.
struct Trap {};
/// A store to an address that is not mapped, and on the CPU an exception.
struct Stray {};
/// It ends by itself.
struct Hang {
  std::uint32_t milliseconds;
};
/// Too long for a warp to read at once.
struct LongHang {
  std::uint32_t milliseconds;
  std::array<char, 1000> padding{};
};
/// Goes round the group for good.
struct Noise {};

inline void trap() {
#ifdef __CUDACC_RTC__
  __trap();
#else
  throw std::runtime_error{"out of cheese"};
#endif
}

struct Saboteur {
  std::uint32_t pokes = 0;

  std::uint32_t on(Poke /*poke*/) { return ++pokes; }
  static void on(Trap /*trap*/) { trap(); }
  static void on(Stray /*stray*/) {
#ifdef __CUDACC_RTC__
    asm volatile("st.global.u32 [%0], %1;" ::"l"(std::uint64_t{4096}), "r"(1));
#else
    trap();
#endif
  }
  static void on(Hang hang) { test::stall_for(hang.milliseconds); }
  static void on(const LongHang& hang) { test::stall_for(hang.milliseconds); }
};
RINGLET_ACTOR(Saboteur, Poke, Trap, Stray, Hang, LongHang);

struct Bystander {
  static void on(ringlet::Context<Bystander>& ctx, Noise noise) {
    ctx.tell(ctx.group()[(ctx.index() + 1) % ctx.group().size()], noise);
  }
  static void on(Poke /*poke*/, ringlet::Promise<int> /*never_kept*/) {}
};
RINGLET_ACTOR(Bystander, Noise, Poke);

struct Gang {
  static constexpr ringlet::Traits traits{.team = ringlet::TeamSize::block};

  void on(ringlet::Team<Gang>& team, Trap /*trap*/) const {
    team.each_member([](std::uint32_t member) {
      if (member == 200) trap();
    });
  }
  void on(ringlet::Team<Gang>& team, Hang hang) const {
    team.once([&](Gang& /*self*/) { test::stall_for(hang.milliseconds); });
  }
};
RINGLET_ACTOR(Gang, Trap, Hang);

struct Hermit {
  static constexpr ringlet::Traits traits{.team = ringlet::TeamSize::dedicated};

  static void on(Trap /*trap*/) { trap(); }
  static void on(Hang hang) { test::stall_for(hang.milliseconds); }
};
RINGLET_ACTOR(Hermit, Trap, Hang);

}  // namespace sabotage

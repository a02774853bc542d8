#pragma once

#include <cstdint>
#include <ringlet/actor.hpp>

namespace test {

struct Cry {
  std::uint32_t number;
};
/// It is slow to send and to cross a link, so that the next `Cry` has a chance to overtake it.
struct Scroll {
  std::uint32_t number;
  std::uint32_t padding[500];
};

struct Townsman {
  std::uint32_t heard = 0;
  std::uint32_t out_of_order = 0;

  void on(Cry cry) { out_of_order += cry.number != heard++ ? 1 : 0; }
  void on(const Scroll& scroll) { on(Cry{scroll.number}); }
};
RINGLET_ACTOR(Townsman, Cry, Scroll);

struct Proclaim {};
struct Stumble {};

/// None of its handlers takes a team, so on a GPU any warp of its block may run them.
struct Herald {
  static constexpr ringlet::Traits traits{.team = ringlet::TeamSize::dedicated};
  ringlet::Ref<Townsman> audience;
  std::uint32_t sent = 0;

  std::uint32_t on(ringlet::Context<Herald>& ctx, Proclaim /*proclaim*/) {
    ctx.tell(audience, Cry{sent++});
    ctx.tell(audience, Scroll{sent++, {}});
    return sent;
  }
  static void on(ringlet::Context<Herald>& ctx, Stumble /*stumble*/) { ctx.fail(7, "stumbled"); }
};
RINGLET_ACTOR(Herald, Proclaim, Stumble);

}  // namespace test

#pragma once

#include <cstdint>
#include <ringlet/actor.hpp>

namespace described {

struct Add {
  std::int64_t amount;
};

template <int Scale>
struct Scaler {
  std::int64_t total = 0;

  std::int64_t on(Add add) { return total += Scale * add.amount + BONUS; }
};
RINGLET_ACTOR(Scaler<3>, Add);

struct Summer {
  static constexpr ringlet::Traits traits{.team = ringlet::TeamSize::block};
  struct Scratch {
    std::int64_t cells[4000];
  };

  std::int64_t on(ringlet::Team<Summer>& /*team*/, Add add) const { return add.amount + 1; }
};
RINGLET_ACTOR(Summer, Add);

}  // namespace described

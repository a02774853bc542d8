// The reload tests edit copies of this file.
#pragma once

#include <cstdint>
#include <ringlet/actor.hpp>

namespace test {

struct Step {
  std::uint32_t number;
};
struct Which {};

struct Versioned {
  std::uint32_t steps = 0;
  std::uint32_t out_of_order = 0;
  std::uint32_t version = 0;

  void on(Step step) {
    if (step.number != steps++ || version > on(Which{})) ++out_of_order;
    version = on(Which{});
  }
  static std::uint32_t on(Which /*which*/) { return 1; }
};
RINGLET_ACTOR(Versioned, Step, Which);

}  // namespace test

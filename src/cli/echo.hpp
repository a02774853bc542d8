// The actor whose round trip `ringlet doctor` measures.
#pragma once

#include <ringlet/ringlet.hpp>
#include <string>

#include "cli/actor_text.hpp"

// clang-format off
RINGLET_CLI_WITH_TEXT(echo_text,
struct RingletEcho {
  static int on(int number) { return number; }
};
RINGLET_ACTOR(RingletEcho, int);
)
// clang-format on

namespace ringlet::cli {
  /// Measures asks, and returns a text with their median time and the device that they ran on.
  std::string measure_round_trip(const Options& options);

}  // namespace ringlet::cli

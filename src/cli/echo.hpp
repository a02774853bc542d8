// The actor whose round trip `ringlet doctor` measures.
#pragma once

#include <ringlet/ringlet.hpp>
#include <string>

/// Compiles its argument, and keeps it as text for NVRTC.
#define RINGLET_CLI_WITH_TEXT(...) \
  __VA_ARGS__                      \
  inline constexpr const char* echo_text = "#include <ringlet/actor.hpp>\n" #__VA_ARGS__;

RINGLET_CLI_WITH_TEXT(struct RingletEcho {
  static int on(int number) { return number;
}
}
;
RINGLET_ACTOR(RingletEcho, int);)

namespace ringlet::cli {
  /// Measures asks, and returns a text with their median time and the device that they ran on.
  std::string measure_round_trip(const Options& options);

}  // namespace ringlet::cli

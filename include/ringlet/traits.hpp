#pragma once

#include <cstdint>
#include <type_traits>

namespace ringlet {

/// Who runs the handlers that take a Team.
enum class TeamSize : std::uint8_t {
  none,
  warp,       ///< 32 members.
  block,      ///< 256 members.
  dedicated,  ///< 256 members that serve this one actor, and keep its state on chip.
};

enum class KeyKind : std::uint8_t { none, integer, text };

/// What an actor type needs beyond plain messages. It pays for nothing else. An actor declares it
/// as `static constexpr ringlet::Traits traits{.timers = true};`.
struct Traits {
  /// It may live in a pool, stop, be restarted and be monitored. Hooks and keys imply this.
  bool lifecycle = false;
  /// It may read the clock, set timers and ask other actors.
  bool timers = false;
  /// Its groups may be part of a Phase.
  bool phases = false;
  KeyKind key = KeyKind::none;
  TeamSize team = TeamSize::none;
};

namespace detail {

template <class A>
inline constexpr bool has_traits_as_a_field = requires(const Traits A::*field) {
  field = &A::traits;
};

template <class A>
constexpr Traits traits_of() {
  Traits traits;
  if constexpr (requires { Traits{A::traits}; } && !has_traits_as_a_field<A>) traits = A::traits;
  constexpr bool has_hook = requires { &A::on_start; }
  || requires { &A::on_stop; };
  traits.lifecycle = traits.lifecycle || has_hook || traits.key != KeyKind::none;
  return traits;
}

}  // namespace detail
}  // namespace ringlet

/// @file
/// `Traits`, with which an actor type declares the features that it needs.
#pragma once

#include <cstdint>
#include <type_traits>

namespace ringlet {

template <class A>
class Context;

/// Which threads run an actor's handlers that take a `Team`. See [Teams](docs/teams.md).
enum class TeamSize : std::uint8_t {
  none,   ///< The actor has no such handlers.
  warp,   ///< A warp of 32 members runs them.
  block,  ///< A block of 256 members runs them. The block's other actors wait meanwhile.
  /// A block of 256 members serves this one actor, and keeps its state in shared memory.
  dedicated,
};

/// The type of key by which an actor is addressed. See `Keyed`.
enum class KeyKind : std::uint8_t {
  none,     ///< The actor has no key.
  integer,  ///< The key is a `std::uint64_t`.
  text      ///< The key is a `TextKey`.
};

/// The features that an actor type needs beyond plain messages.
///
/// An actor declares them in a `static constexpr` member named `traits`, and pays for nothing that
/// it does not declare. A call that needs a missing trait fails to compile, and names the trait.
/// See [Traits](docs/actors.md#traits).
///
/// @code
/// struct Session {
///   static constexpr ringlet::Traits traits{.lifecycle = true, .timers = true};
/// };
/// @endcode
struct Traits {
  /// Whether the actor may live in a pool, stop, be restarted and be monitored. A hook or a key
  /// implies it.
  bool lifecycle = false;
  /// Whether the actor may read the clock, set timers and call `Context::ask`.
  bool timers = false;
  /// Whether the actor's groups may be part of a `Phase`.
  bool phases = false;
  /// The type of the actor's key, if it lives in a keyed group.
  KeyKind key = KeyKind::none;
  /// Which threads run the actor's handlers that take a `Team`.
  TeamSize team = TeamSize::none;
  /// Whether the actor has a nested type `Constants`, of which each group stores one value. See
  /// `Context::constants`.
  bool constants = false;
  /// Whether the actor may be on a `Timeline`, and so handle and schedule events in virtual time.
  /// It excludes `timers` and `team`.
  bool timeline = false;
};

namespace detail {

/// Whether A declares `traits` without `static`, which is a mistake.
template <class A>
inline constexpr bool has_traits_as_a_field = requires(const Traits A::*field) {
  field = &A::traits;
};

struct HookNames {
  int on_start;
  int on_stop;
};

/// Detects hooks. A hook's name is ambiguous in this struct if A has any member of that name, even
/// a private one, an overloaded one or a template, none of which `&A::on_start` would find.
template <class A>
struct BesideHookNames : A, HookNames {};

template <class A>
concept Derivable = std::is_class_v<A> && sizeof(A) != 0 && !std::is_final_v<A>;

// clang-format off
template <class A>
inline constexpr bool has_start_hook =
    requires { &A::on_start; } || requires(A actor) { actor.on_start(); } ||
    requires(A actor, Context<A>& context) { actor.on_start(context); };
template <Derivable A>
inline constexpr bool has_start_hook<A> = !requires { &BesideHookNames<A>::on_start; };

template <class A>
inline constexpr bool has_stop_hook =
    requires { &A::on_stop; } || requires(A actor) { actor.on_stop(); } ||
    requires(A actor, Context<A>& context) { actor.on_stop(context); };
template <Derivable A>
inline constexpr bool has_stop_hook<A> = !requires { &BesideHookNames<A>::on_stop; };
// clang-format on

/// The traits that A declares, with `lifecycle` set if a hook or a key implies it.
template <class A>
constexpr Traits traits_of() {
  Traits traits;
  if constexpr (requires { Traits{A::traits}; } && !has_traits_as_a_field<A>) traits = A::traits;
  constexpr bool has_hook = has_start_hook<A> || has_stop_hook<A>;
  traits.lifecycle = traits.lifecycle || has_hook || traits.key != KeyKind::none;
  return traits;
}

struct NoConstants {};

template <class A>
struct ConstantsIn {
  using Type = NoConstants;
};
template <class A>
requires(traits_of<A>().constants) struct ConstantsIn<A> {
  using Type = typename A::Constants;
};

template <class A>
using ConstantsOf = typename ConstantsIn<A>::Type;

}  // namespace detail
}  // namespace ringlet

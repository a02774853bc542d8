/// @file
/// The one header that an actor's header needs, on the host and on the GPU.
#pragma once

#ifndef __CUDACC_RTC__
#include <ringlet/detail/wire/hide_macros.hpp>
#endif

#include <ringlet/address.hpp>
#include <ringlet/buffer.hpp>
#include <ringlet/context.hpp>
#include <ringlet/promise.hpp>
#include <ringlet/team.hpp>
#include <ringlet/views.hpp>

// On a GPU, a bare `abs` or `sqrt` has an overload for each arithmetic type. Only these two headers
// give the host the same, where `abs(-1.5)` would otherwise call the C function for int.
#ifndef __CUDACC_RTC__
#include <math.h>    // NOLINT(modernize-deprecated-headers)
#include <stdlib.h>  // NOLINT(modernize-deprecated-headers)
#endif

// The stub generator compiles an actor's header twice more: with NVRTC and another definition of
// this macro (kernel_source.cpp), and with the host's compiler and RINGLET_DETAIL_EXPORTING
// (exports.hpp).
#define RINGLET_DETAIL_MARKER(...)

#ifdef RINGLET_DETAIL_EXPORTING
#define RINGLET_DETAIL_JOIN(a, b) a##b
#define RINGLET_DETAIL_EXPORT_NAME(n) RINGLET_DETAIL_JOIN(ringlet_export_, n)
#define RINGLET_DETAIL_END(...)                                                                 \
  static const ::ringlet::detail::Export<__VA_ARGS__> RINGLET_DETAIL_EXPORT_NAME(__COUNTER__) { \
    __FILE__                                                                                    \
  }
#else
#define RINGLET_DETAIL_END(...) static_assert(true)
#endif

/// Declares a struct to be an actor, and lists the messages that it accepts.
///
/// Write `RINGLET_ACTOR(Actor, Messages...);` after the struct, in the struct's namespace or the
/// global one. The struct is the actor's state, and must be trivially copyable. Each message needs
/// exactly one public handler named `on`, which takes exactly that type by value or by const
/// reference:
///
/// - `void on(M)`: an asker gets an acknowledgement once it has returned.
/// - `R on(M)` or `const R& on(M)`: an asker gets the return value.
/// - `void on(M, Promise<R>)`: an asker gets whatever the promise is answered with.
///
/// Any form may take a `Context<Actor>&` or a `Team<Actor>&` first. The struct may also have
/// `traits` (see ringlet::Traits), the hooks `on_start` and `on_stop`, and a team's `Scratch`. An
/// actor lists at most 256 messages, each trivially copyable and of at most 64 KiB. A mistake fails
/// to compile, and the first error line names it. See [Writing actors](docs/actors.md).
///
/// The hooks need `Traits::lifecycle`, and may take a `Context<Actor>&`. `void on_start()` runs
/// before the actor's first message. `void on_stop()` runs when the actor stops, fails or expires,
/// but not at shutdown.
///
/// @code
/// struct Add { int amount; };
/// struct Total {};
///
/// struct Counter {
///   int total = 0;
///   void on(Add add) { total += add.amount; }
///   int on(Total) const { return total; }
/// };
/// RINGLET_ACTOR(Counter, Add, Total);
/// @endcode
#define RINGLET_ACTOR(...)                                                              \
  static_assert(sizeof(::ringlet::detail::ActorProblem<__VA_ARGS__>) != 0);             \
  RINGLET_DETAIL_MARKER(__VA_ARGS__)                                                    \
  [[maybe_unused]] inline ::ringlet::detail::Declared<__VA_ARGS__> ringlet_declaration( \
      ::ringlet::detail::Declared<__VA_ARGS__>::Key) {                                  \
    return {};                                                                          \
  }                                                                                     \
  RINGLET_DETAIL_END(__VA_ARGS__)

#ifndef __CUDACC_RTC__
#include <ringlet/detail/wire/restore_macros.hpp>
#endif

// All that an actor's header needs. It compiles for the host and for the GPU.
#pragma once

#include <ringlet/address.hpp>
#include <ringlet/buffer.hpp>
#include <ringlet/context.hpp>
#include <ringlet/promise.hpp>
#include <ringlet/team.hpp>
#include <ringlet/views.hpp>

#ifdef RINGLET_DETAIL_LISTING
#include <ringlet/detail/layout.hpp>
#define RINGLET_DETAIL_MARKER(...)                                                     \
  static_assert(sizeof(::ringlet::detail::ViewProblem<__VA_ARGS__>::Type) != 0);       \
  __global__ void ringlet_marker(::ringlet::detail::Declared<__VA_ARGS__>::Key) {      \
    ::ringlet::detail::list_actor<::ringlet::detail::hash_of_path(__FILE__), __LINE__, \
                                  __VA_ARGS__>();                                      \
  }
#else
#define RINGLET_DETAIL_MARKER(...)
#endif

/// `RINGLET_ACTOR(Actor, Messages...);` makes a struct an actor that accepts those messages. It
/// stands after the struct, in the struct's namespace or the global one.
#define RINGLET_ACTOR(...)                                                              \
  static_assert(sizeof(::ringlet::detail::ActorProblem<__VA_ARGS__>) != 0);             \
  RINGLET_DETAIL_MARKER(__VA_ARGS__)                                                    \
  [[maybe_unused]] inline ::ringlet::detail::Declared<__VA_ARGS__> ringlet_declaration( \
      ::ringlet::detail::Declared<__VA_ARGS__>::Key) {                                  \
    return {};                                                                          \
  }                                                                                     \
  static_assert(true)

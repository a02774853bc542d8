// Lets the engine use the private members of public types, each of which names Access as a friend.
#pragma once

#include <ringlet/detail/wire/platform.hpp>

namespace ringlet::detail {

/// Each function forwards to a private constructor or member of the type that it is given.
struct Access {
  template <class T, class... Arguments>
  RINGLET_DETAIL_INLINE static constexpr T make(Arguments&&... arguments) {
    return T(static_cast<Arguments&&>(arguments)...);
  }

  template <class Handle>
  RINGLET_DETAIL_INLINE static constexpr auto id(const Handle& handle) {
    return handle.id_;
  }

  template <class Context>
  RINGLET_DETAIL_INLINE static void release_views(const Context& context) {
    context.release_views();
  }

  /// Tells a Context that its handler or hook has returned.
  template <class Context, class Members>
  RINGLET_DETAIL_INLINE static void leave(Context& context, Members thread_group) {
    context.leave(thread_group);
  }

  template <class Text>
  static constexpr bool was_cut(const Text& text) {
    return text.was_cut();
  }
};

}  // namespace ringlet::detail

// Every header under ringlet/gpu/ includes this one.
#pragma once

#include <utility>

#ifdef RINGLET_DETAIL_CPU_ONLY
#error "ringlet::gpu needs a Ringlet that was built with the CUDA toolkit"
#endif

namespace ringlet::detail {

/// The library's door to what the types of ringlet::gpu keep private.
struct GpuAccess {
  template <class T, class... Arguments>
  static T make(Arguments&&... arguments) {
    return T(std::forward<Arguments>(arguments)...);
  }

  template <class Handle>
  static const auto& state(const Handle& handle) {
    return handle.state_;
  }
};

}  // namespace ringlet::detail

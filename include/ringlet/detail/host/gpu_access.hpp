// Private access to the types of ringlet::gpu. Every header under ringlet/gpu/ includes this one,
// so it also holds the check that the build has CUDA.
#pragma once

#include <utility>

#ifdef RINGLET_DETAIL_CPU_ONLY
#error "ringlet::gpu needs a Ringlet that was built with the CUDA toolkit"
#endif

namespace ringlet::detail {

/// Lets the library reach the private constructors and state of the types of ringlet::gpu.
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

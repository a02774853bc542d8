// How a library that the CPU backend has compiled for a reload lists its actors.
#pragma once

#include <ringlet/detail/actor_type.hpp>
#include <vector>

namespace ringlet::detail {

/// The last is null.
inline std::vector<const ActorType*>& exported_types() {
  static std::vector<const ActorType*> types{nullptr};
  return types;
}

/// Each RINGLET_ACTOR makes one.
template <class A, class... Messages>
struct Export {
  Export() { exported_types().insert(exported_types().end() - 1, &actor_type<A>()); }
};

}  // namespace ringlet::detail

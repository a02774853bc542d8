// How a library that the CPU backend has compiled for a reload lists its actors.
#pragma once

#include <ringlet/detail/actor_type.hpp>
#include <vector>

#ifdef RINGLET_DETAIL_SCHEMAS
#include <ringlet/detail/schema.hpp>
#endif

namespace ringlet::detail {

/// The last is null.
inline std::vector<const ActorType*>& exported_types() {
  static std::vector<const ActorType*> types{nullptr};
  return types;
}

#ifdef RINGLET_DETAIL_SCHEMAS
inline std::vector<ActorSchemas>& exported_schemas() {
  static std::vector<ActorSchemas> schemas;
  return schemas;
}

extern "C" inline __attribute__((visibility("default"), used)) std::vector<ActorSchemas>*
ringlet_actor_schemas() {
  // A static variable of a visible function would be shared by all the libraries that have it.
  return &exported_schemas();
}
#endif

/// Each RINGLET_ACTOR makes one.
template <class A, class... Messages>
struct Export {
  Export() {
    exported_types().insert(exported_types().end() - 1, &actor_type<A>());
#ifdef RINGLET_DETAIL_SCHEMAS
    exported_schemas().push_back(schemas_of_actor<A, Messages...>());
#endif
  }
};

}  // namespace ringlet::detail

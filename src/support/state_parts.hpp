// Where a state has the parts that the runtime must look after: containers and generators.
#pragma once

#include <ringlet/views.hpp>

#include "support/type_description.hpp"

namespace ringlet::detail {

/// Where a type has its RawStorages, and where the types of their elements have theirs.
struct ContainerLayout {
  struct Place {
    u64 offset;
    u32 element;  ///< An index into `types`.
  };

  struct Type {
    u64 size = 0;
    std::vector<Place> places{};

    RINGLET_FIELDS(size, places);
  };

  std::vector<Type> types;  ///< The first is the whole.

  /// Throws InvalidArgument for a container that is not always there, as in a union.
  static ContainerLayout of(const TypeDescription& type);
  /// For a type that is not trivially copyable, it also throws unless all its parts are known to be
  /// safe to move as bytes.
  static ContainerLayout of(const TypeLayout& type, bool is_trivially_copyable);
  static ContainerLayout of(const ActorType& type) {
    return of(type.state, type.is_trivially_copyable);
  }

  u64 size() const { return types.front().size; }
  bool has_containers() const { return !types.front().places.empty(); }

  RINGLET_FIELDS(types);
};

/// The offsets of the `Random` fields that do not lie in a container, a union or an optional.
std::vector<u64> generator_offsets(const TypeDescription& type);

}  // namespace ringlet::detail

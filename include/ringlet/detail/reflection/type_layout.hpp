// The compile-time record of a state's or a message's type that the host runtime is given.
#pragma once

#include <ringlet/detail/reflection/layout.hpp>
#include <typeinfo>

#ifndef RINGLET_DETAIL_EXPORTING
#include <ringlet/detail/reflection/shape.hpp>
#endif

namespace ringlet::detail {

struct Shape;
struct TypeDescription;

/// What a program knows of one of its types. `TypeDescription::of` finds the full description from
/// it.
struct TypeLayout {
  const std::type_info* identity;
  u64 size;  ///< This and the next two fields are those of the type's Layout.
  u64 alignment;
  u64 fields;
  /// Gives the type's Shape. It is null in a library that a reload has compiled.
  const Shape& (*shape)();
  /// Where the loader of such a library puts the type's description. It is null elsewhere.
  const TypeDescription** loaded;
};

template <class T, class Own, bool Packed>
struct LayoutOf {
#ifdef RINGLET_DETAIL_EXPORTING
  static inline const TypeDescription* description = nullptr;
  static constexpr TypeLayout value{&typeid(T),    Own::size, Own::alignment,
                                    Own::fields(), nullptr,   &description};
#else
  static constexpr TypeLayout value{&typeid(T),           Own::size, Own::alignment, Own::fields(),
                                    &shape_of<T, Packed>, nullptr};
#endif
};

/// The layout of stored bytes that are only read, such as the old state in an upgrade. It skips the
/// check for pointers that a live state gets.
template <class T>
constexpr TypeLayout stored_layout() {
  return LayoutOf<T, BytesLayout<T>, false>::value;
}

/// The layout of an actor's state. It fails to compile if the state has a field that is not
/// portable.
template <class A>
constexpr TypeLayout state_layout() {
#ifndef RINGLET_DETAIL_EXPORTING
  refuse_unportable_fields<A>();
#endif
  return stored_layout<A>();
}

/// The layout of a message, an answer or a remembered value.
template <class T>
constexpr TypeLayout type_layout() {
#ifndef RINGLET_DETAIL_EXPORTING
  if constexpr (!is_packed<T> && !is_answer<T>) refuse_unportable_fields<T>();
#endif
  return LayoutOf<T, Layout<T>, is_packed<T>>::value;
}

}  // namespace ringlet::detail

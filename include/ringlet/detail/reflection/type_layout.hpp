#pragma once

#include <ringlet/detail/reflection/layout.hpp>
#include <typeinfo>

#ifndef RINGLET_DETAIL_EXPORTING
#include <ringlet/detail/reflection/shape.hpp>
#endif

namespace ringlet::detail {

struct Shape;
struct TypeDescription;

/// What a program knows of one of its types, and from which `TypeDescription::of` finds the rest.
struct TypeLayout {
  const std::type_info* identity;
  u64 size;  ///< See Layout.
  u64 alignment;
  u64 fields;
  /// Null in a library that a reload has compiled.
  const Shape& (*shape)();
  /// Only in such a library: where its loader puts the description.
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

/// Of bytes that are only read, so they may hold what a state may not.
template <class T>
constexpr TypeLayout stored_layout() {
  return LayoutOf<T, BytesLayout<T>, false>::value;
}

template <class A>
constexpr TypeLayout state_layout() {
#ifndef RINGLET_DETAIL_EXPORTING
  refuse_unportable_fields<A>();
#endif
  return stored_layout<A>();
}

/// Of a message, an answer or a remembered value.
template <class T>
constexpr TypeLayout type_layout() {
#ifndef RINGLET_DETAIL_EXPORTING
  if constexpr (!is_packed<T> && !is_answer<T>) refuse_unportable_fields<T>();
#endif
  return LayoutOf<T, Layout<T>, is_packed<T>>::value;
}

}  // namespace ringlet::detail

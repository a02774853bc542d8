// Describes a type with what C++20 itself can tell of it. This is the fallback for types that the
// build has not described, such as a struct declared outside the actors' headers; see
// `TypeDescription::of`.
#pragma once

#include <bit>
#include <chrono>
#include <memory>
#include <ringlet/actor.hpp>
#include <ringlet/detail/reflection/aggregate.hpp>
#include <ringlet/detail/reflection/type_kind.hpp>
#include <typeinfo>
#include <vector>

namespace ringlet::detail {

struct Shape;
/// Gives a shape, which is made on first use because a type may hold a Buffer of itself.
using ShapeOf = const Shape& (*)();

/// The description of one type. Its members mean the same as those of a TypeNode.
struct Shape {
  struct Field {
    std::string_view text;  ///< A text whose last identifier is the field's name.
    ShapeOf shape;
    u64 offset;
  };

  TypeKind kind = TypeKind::opaque;
  std::vector<ShapeOf> arguments{};
  u64 count = 0;
  u64 divisor = 0;

  /// Identifies a pointer to the type that gives the shape its name. The type itself may be
  /// incomplete, and so have no `type_info`.
  const std::type_info* pointer = nullptr;
  u64 size = 0;
  std::vector<Field> fields{};
  /// For an enumeration, the compiler's spelling of its values 0, 1, 2 and so on.
  std::string_view values{};
};

/// C++20 cannot list enumerators, so the names of this many values, from zero, are looked up.
inline constexpr std::size_t seen_enumerator_values = 128;

/// Gives a text such as `... Values = {Stage::open, Stage::shipped, (Stage)2} ...`.
template <auto... Values>
constexpr const char* text_with_values() {
  return __PRETTY_FUNCTION__;
}

template <class E>
constexpr E nth_value(std::size_t n) {
  return std::bit_cast<E>(static_cast<std::underlying_type_t<E>>(n));
}

/// Gives `text_with_values` for the values I, halving their number until E can hold them all.
template <class E, std::size_t... I>
constexpr const char* first_values(std::index_sequence<I...> /*values*/) {
  constexpr bool is_boolean = std::is_same_v<std::underlying_type_t<E>, bool>;
  if constexpr ((!is_boolean || sizeof...(I) <= 2) &&
                requires { text_with_values<nth_value<E>(I)...>(); }) {
    return text_with_values<nth_value<E>(I)...>();
  } else {
    return first_values<E>(std::make_index_sequence<sizeof...(I) / 2>{});
  }
}

template <class T, bool Packed>
const Shape& shape_of();

template <class T>
inline constexpr bool is_view = is_span<T> || std::is_same_v<T, std::string_view> ||
                                std::is_same_v<T, Value> || std::is_same_v<T, Extension>;
template <class T>
inline constexpr bool is_view<Array<T>> = true;
template <class K, class V>
inline constexpr bool is_view<Map<K, V>> = true;

template <class T>
inline constexpr bool holds_an_address =
    std::is_pointer_v<T> || std::is_member_pointer_v<T> || is_view<T>;

/// Calls `visit` with uninitialised storage for a T, so it may only take the fields' addresses.
template <class T, class Visit>
void with_room_for(Visit visit) {
  const auto release = [](T* room) { std::allocator<T>{}.deallocate(room, 1); };
  visit(*std::unique_ptr<T, decltype(release)>{std::allocator<T>{}.allocate(1)});
}

template <class T, bool Packed, std::size_t... I>
Shape record_shape(std::index_sequence<I...> /*fields*/) {
  Shape shape{TypeKind::record};
  with_room_for<T>([&](const T& value) {
    Arity<sizeof...(I)>::bind(value, [&]<class... Fields>(const Fields&... fields) {
      constexpr const char* texts[] = {text_with_name<field_at<T, I>()>()...};
      shape.fields = {{texts[I], &shape_of<std::remove_cv_t<Fields>, Packed>,
                       reinterpret_cast<std::uintptr_t>(std::addressof(fields)) -
                           reinterpret_cast<std::uintptr_t>(std::addressof(value))}...};
    });
  });
  return shape;
}

template <class T>
Shape packed_record_shape() {
  Shape shape{TypeKind::packed_record};
  with_room_for<T>([&](const T& value) {
    value.ringlet_fields([&]<class... Fields>(const char* names, const Fields&... /*fields*/) {
      shape.fields = {{take_name(names), &shape_of<Fields, true>, 0}...};
    });
  });
  return shape;
}

template <class... Elements>
Shape container_shape(TypeList<Elements...> /*types*/) {
  Shape shape{TypeKind::container};
  (shape.arguments.push_back(&shape_of<Elements, false>), ...);
  return shape;
}

template <bool Packed, class T>
Shape shape_for(Tag<T> /*type*/) {
  if constexpr (std::is_void_v<T>) {
    return {TypeKind::nothing};
  } else if constexpr (std::is_same_v<T, bool>) {
    return {TypeKind::boolean};
  } else if constexpr (std::is_same_v<T, char>) {
    return {TypeKind::character};
  } else if constexpr (std::is_integral_v<T>) {
    return {std::is_signed_v<T> ? TypeKind::signed_integer : TypeKind::unsigned_integer};
  } else if constexpr (std::is_floating_point_v<T>) {
    return {TypeKind::floating};
  } else if constexpr (std::is_enum_v<T>) {
    return {.kind = TypeKind::enumeration,
            .arguments = {&shape_of<std::underlying_type_t<T>, Packed>},
            .values = first_values<T>(std::make_index_sequence<seen_enumerator_values>{})};
  } else if constexpr (std::is_array_v<T>) {
    using Element = std::remove_cv_t<std::remove_extent_t<T>>;
    return {TypeKind::array, {&shape_of<Element, Packed>}, std::extent_v<T>};
  } else if constexpr (!requires { sizeof(T); }) {
    return {};
  } else if constexpr (Container<T>) {
    return container_shape(typename ElementTypes<T>::Type{});
  } else if constexpr (holds_an_address<T>) {
    return {!Packed                               ? TypeKind::pointer
            : std::is_same_v<T, std::string_view> ? TypeKind::string
            : std::is_same_v<T, Extension>        ? TypeKind::extension
            : std::is_same_v<T, Value>            ? TypeKind::value
                                                  : TypeKind::binary};
  } else if constexpr (std::is_same_v<T, AnyRef> || std::is_same_v<T, Phase> ||
                       std::is_same_v<T, Timer>) {
    return {TypeKind::handle};
  } else if constexpr (Packed && requires(T value) { value.ringlet_fields(AnyVariable{}); }) {
    return packed_record_shape<T>();
  } else if constexpr (std::is_empty_v<T>) {
    return {TypeKind::record};
  } else if constexpr (PlainAggregate<T>) {
    return record_shape<T, Packed>(std::make_index_sequence<count_fields<T>()>{});
  } else {
    return {};
  }
}

template <bool Packed, class T, std::size_t Count>
Shape shape_for(Tag<std::array<T, Count>> /*type*/) {
  return {TypeKind::array, {&shape_of<std::remove_cv_t<T>, Packed>}, Count};
}

template <bool Packed, std::size_t Capacity>
Shape shape_for(Tag<Text<Capacity>> /*type*/) {
  return {TypeKind::text, {}, Capacity};
}

template <bool Packed, class T>
Shape shape_for(Tag<std::optional<T>> /*type*/) {
  return {TypeKind::optional, {&shape_of<std::remove_cv_t<T>, Packed>}};
}

template <bool Packed, class Count, class Period>
Shape shape_for(Tag<std::chrono::duration<Count, Period>> /*type*/) {
  return {TypeKind::duration, {&shape_of<Count, Packed>}, Period::num, Period::den};
}

template <bool Packed, class Clock, class Since>
Shape shape_for(Tag<std::chrono::time_point<Clock, Since>> /*type*/) {
  return {.kind = TypeKind::time_point,
          .arguments = {&shape_of<Since, Packed>},
          .pointer = &typeid(Clock*)};
}

template <bool Packed, class T>
requires Packed Shape shape_for(Tag<Array<T>> /*type*/) {
  if constexpr (is_entry<T>) {
    return {TypeKind::map,
            {&shape_of<decltype(T::key), true>, &shape_of<decltype(T::value), true>}};
  } else {
    return {TypeKind::list, {&shape_of<T, true>}};
  }
}

template <bool Packed, class K, class V>
requires Packed Shape shape_for(Tag<Map<K, V>> /*type*/) {
  return shape_for<true>(Tag<Array<Entry<K, V>>>{});
}

template <bool Packed, class R, class RequestTag>
Shape shape_for(Tag<Answer<R, RequestTag>> /*type*/) {
  return {TypeKind::answer, {&shape_of<R, is_packed<R>>, &shape_of<RequestTag, false>}};
}

template <bool Packed, class T>
Shape shape_for(Tag<Buffer<T>> /*type*/) {
  return {TypeKind::handle, {&shape_of<std::remove_cv_t<T>, false>}};
}

template <class T>
const Shape& named_shape() {
  static const Shape shape{.kind = TypeKind::named, .pointer = &typeid(T*)};
  return shape;
}

/// The shape of a type that a handle refers to and does not hold. A class gives only its name.
template <class T>
ShapeOf referred_shape() {
  if constexpr (std::is_class_v<T> || std::is_union_v<T>) {
    return &named_shape<T>;
  } else {
    return &shape_of<T, false>;
  }
}

template <class T>
inline constexpr bool is_address = false;
template <class A>
inline constexpr bool is_address<Ref<A>> = true;
template <class A>
inline constexpr bool is_address<Group<A>> = true;
template <class A>
inline constexpr bool is_address<Pool<A>> = true;
template <class A>
inline constexpr bool is_address<Keyed<A>> = true;
template <class A, class K>
inline constexpr bool is_address<KeyRef<A, K>> = true;
template <class M, class R>
inline constexpr bool is_address<Recipient<M, R>> = true;
template <class M>
inline constexpr bool is_address<Topic<M>> = true;
template <class R>
inline constexpr bool is_address<Promise<R>> = true;

template <bool Packed, template <class...> class Handle, class... Referred>
requires is_address<Handle<Referred...>> Shape shape_for(Tag<Handle<Referred...>> /*type*/) {
  return {TypeKind::handle, {referred_shape<Referred>()...}};
}

template <class T, bool Packed>
const Shape& shape_of() {
  static const Shape shape = [] {
    Shape made = detail::shape_for<Packed>(Tag<T>{});
    if (made.pointer == nullptr) made.pointer = &typeid(T*);
    if constexpr (!std::is_void_v<T>) {
      if constexpr (requires { sizeof(T); }) made.size = sizeof(T);
    }
    return made;
  }();
  return shape;
}

template <class Type, auto... Field>
struct PointerOrViewCannotBeCopiedUseABufferOrText;
template <class Type, auto... Field>
struct LongDoubleIsADoubleOnTheGpuUseDouble;

template <class T>
struct Innermost {
  using Type = T;
};
template <class T, std::size_t Count>
struct Innermost<T[Count]> : Innermost<std::remove_cv_t<T>> {};
template <class T, std::size_t Count>
struct Innermost<std::array<T, Count>> : Innermost<std::remove_cv_t<T>> {};
template <class T>
struct Innermost<std::optional<T>> : Innermost<std::remove_cv_t<T>> {};

/// Does not compile if a copy of T's bytes would mean something else on a GPU or in another
/// process. The build makes the same check, on every field, for the types of the actors' headers.
template <class Whole, auto... Field>
constexpr void refuse_unportable_fields() {
  using T = typename Innermost<std::remove_cv_t<Whole>>::Type;
  if constexpr (holds_an_address<T>) {
    static_assert(sizeof(PointerOrViewCannotBeCopiedUseABufferOrText<T, Field...>) != 0);
  } else if constexpr (std::is_same_v<T, long double>) {
    static_assert(sizeof(LongDoubleIsADoubleOnTheGpuUseDouble<T, Field...>) != 0);
  } else if constexpr (PlainAggregate<T>) {
    []<std::size_t... I>(std::index_sequence<I...>) {
      (refuse_unportable_fields<typename decltype(field_at<T, I>())::Type, field_at<T, I>()>(),
       ...);
    }
    (std::make_index_sequence<count_fields<T>()>{});
  }
}

}  // namespace ringlet::detail

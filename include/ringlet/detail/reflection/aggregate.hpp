// Enumerates the fields of a plain aggregate, as far as C++20 allows.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

namespace ringlet::detail {

inline constexpr std::size_t max_bound_fields = 32;

/// Tests and binds an aggregate of N fields. `fits` says whether T takes N initialisers,
/// `fits_before` whether it takes a `Next` after them, and `bind` passes the fields to a visitor.
/// Each `{}` initialises one field, even an array. No pack expansion can write those braces, so a
/// macro generates the specialisation for each N.
template <std::size_t N>
struct Arity;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wmissing-braces"

// clang-format off
template <>
struct Arity<0> {
  template <class T>
  static constexpr bool fits = requires { T{}; };
  template <class T, class Next>
  static constexpr bool fits_before = requires { T{Next{}}; };
};

#define RINGLET_DETAIL_OPEN(...) __VA_ARGS__
#define RINGLET_DETAIL_CALL ()
#define RINGLET_DETAIL_AGAIN() RINGLET_DETAIL_ARITIES
#define RINGLET_DETAIL_SCAN(...) RINGLET_DETAIL_OPEN(RINGLET_DETAIL_OPEN(RINGLET_DETAIL_OPEN(__VA_ARGS__)))
#define RINGLET_DETAIL_RESCAN(...) RINGLET_DETAIL_SCAN(RINGLET_DETAIL_SCAN(RINGLET_DETAIL_SCAN(__VA_ARGS__)))
#define RINGLET_DETAIL_EXPAND(...) RINGLET_DETAIL_RESCAN(RINGLET_DETAIL_RESCAN(RINGLET_DETAIL_RESCAN(__VA_ARGS__)))
#define RINGLET_DETAIL_LIST(...) __VA_ARGS__
#define RINGLET_DETAIL_ARITIES(n, braces, names, next, ...)                                  \
  template <>                                                                                \
  struct Arity<n> {                                                                          \
    template <class T>                                                                       \
    static constexpr bool fits = requires { T{RINGLET_DETAIL_LIST braces}; };                \
    template <class T, class Next>                                                           \
    static constexpr bool fits_before = requires { T{RINGLET_DETAIL_LIST braces, Next{}}; }; \
    template <class T, class Visit>                                                          \
    static constexpr auto bind(const T& value, Visit visit) {                                \
      const auto& [RINGLET_DETAIL_LIST names] = value;                                       \
      return visit(RINGLET_DETAIL_LIST names);                                               \
    }                                                                                        \
  };                                                                                         \
  __VA_OPT__(RINGLET_DETAIL_AGAIN RINGLET_DETAIL_CALL(                                       \
      n + 1, (RINGLET_DETAIL_LIST braces, {}), (RINGLET_DETAIL_LIST names, next), __VA_ARGS__))

RINGLET_DETAIL_EXPAND(RINGLET_DETAIL_ARITIES(1, ({}), (a), b, c, d, e, f, g, h, i, j, k, l, m, n, o,
    p, q, r, s, t, u, v, w, x, y, z, aa, ab, ac, ad, ae, af, end))
// clang-format on

#undef RINGLET_DETAIL_ARITIES
#undef RINGLET_DETAIL_LIST
#undef RINGLET_DETAIL_EXPAND
#undef RINGLET_DETAIL_RESCAN
#undef RINGLET_DETAIL_SCAN
#undef RINGLET_DETAIL_AGAIN
#undef RINGLET_DETAIL_CALL
#undef RINGLET_DETAIL_OPEN
#pragma GCC diagnostic pop

struct AnyField {
  template <class T>
  operator T() const;
};

/// Converts only to the parts that a structured binding cannot name: a base of T, or a union, which
/// may be anonymous.
template <class T>
struct BaseOrUnion {
  template <class Part>
  requires(std::is_union_v<Part> || (std::is_base_of_v<Part, T> && !std::is_same_v<Part, T>))
  operator Part() const;
};

/// The number of T's fields, or zero if a structured binding cannot name them all.
template <class T, std::size_t N = 0>
constexpr std::size_t count_fields() {
  constexpr bool has_more = Arity<N>::template fits_before<T, AnyField>;
  if constexpr (!Arity<N>::template fits<T>) {
    return 0;
  } else if constexpr (N == max_bound_fields) {
    return has_more ? 0 : N;
  } else if constexpr (Arity<N>::template fits_before<T, BaseOrUnion<T>>) {
    return 0;
  } else if constexpr (has_more || Arity<N + 1>::template fits<T>) {
    return count_fields<T, N + 1>();
  } else {
    return N;
  }
}

/// Storage for a T that is never constructed, so that its fields have addresses at compile time.
template <class T>
union Unmade {
  constexpr Unmade() : nothing() {}
  constexpr ~Unmade() {}  // NOLINT(modernize-use-equals-default): T's may not be trivial

  char nothing;
  T value;
};

template <class T>
inline constexpr Unmade<T> unmade{};

/// The address of a field. As a template argument, it makes the compiler print the field's name.
template <class Field>
struct FieldAt {
  using Type = Field;
  const Field* address;
};

template <std::size_t I>
struct PickField {
  template <class Field, class... Later>
  constexpr auto operator()(const Field& field, const Later&... later) const {
    if constexpr (I == 0) {
      return FieldAt<Field>{__builtin_addressof(field)};
    } else {
      return PickField<I - 1>{}(later...);
    }
  }
};

/// The address of T's field number I. For a bit-field, which has no address, the call is not a
/// constant expression.
template <class T, std::size_t I>
constexpr auto field_at() {
  return Arity<count_fields<T>()>::bind(unmade<T>.value, PickField<I>{});
}

template <class T, std::size_t... I>
constexpr bool have_addresses(std::index_sequence<I...> /*fields*/) {
  return requires { typename std::bool_constant<((field_at<T, I>(), true) && ...)>; };
}

/// An aggregate of up to 32 fields, with no base, union or bit-field.
template <class T>
concept PlainAggregate = std::is_class_v<T> && std::is_aggregate_v<T> && !requires {
  std::tuple_size<T>::value;
}
&&count_fields<T>() != 0 && have_addresses<T>(std::make_index_sequence<count_fields<T>()>{});

/// A compiler-generated text whose last identifier is the field's name.
template <auto Field>
constexpr const char* text_with_name() {
  return __PRETTY_FUNCTION__;
}

}  // namespace ringlet::detail

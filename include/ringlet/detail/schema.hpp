// How a library that `ringlet run` has compiled describes its messages, field by field. A struct
// need not have RINGLET_FIELDS for that.
#pragma once

#include <memory>
#include <new>
#include <ringlet/detail/actor_type.hpp>
#include <string_view>
#include <vector>

namespace ringlet::detail {

struct Schema;
/// Schemas are made when first needed, since a packed type may contain itself.
using SchemaOf = const Schema& (*)();

struct Schema {
  enum class Kind {
    none,  ///< It has no JSON form.
    leaf,
    timestamp,
    binary,
    characters,  ///< `count` of them.
    record,      ///< A part for each field.
    row,         ///< `count` of its one part.
    list,        ///< Any number of its one part.
    map,         ///< The key, then the value.
    optional,
  };
  struct Part {
    SchemaOf schema;
    std::size_t offset = 0;
    std::string_view name{};  ///< Empty without RINGLET_FIELDS.
  };

  const std::type_info* identity;
  std::size_t size;  ///< Zero for an empty type.
  bool packed;
  Kind kind = Kind::none;
  std::vector<Part> parts{};
  std::size_t count = 0;

  /// Value-initialises one. Null if that cannot be done.
  void (*construct)(std::byte* at) = nullptr;
  /// For a leaf or a timestamp. With a null `to`, it only checks.
  bool (*read)(Deserializer& from, std::byte* to) = nullptr;
  void (*write)(Serializer& to, const std::byte* from) = nullptr;
};

struct ActorSchemas {
  const ActorType* type;
  void (*construct)(std::byte* at);
  std::vector<SchemaOf> messages;
  std::vector<SchemaOf> replies;
};

template <class T>
const Schema& schema_of();

template <class T>
struct BaseOf {
  template <class Base>
  requires(std::is_base_of_v<Base, T> && !std::is_same_v<Base, T>) operator Base() const;
};

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

// Each `{}` initialises one field, even an array, and no pack expansion can spell them.
#define RINGLET_DETAIL_BIND(initialisers, ...)       \
  else if constexpr (requires { T initialisers; }) { \
    const auto& [__VA_ARGS__] = value;               \
    visit(__VA_ARGS__);                              \
    return true;                                     \
  }

/// Calls `visit(fields...)`, unless the aggregate has a base or over 12 fields.
template <class T, class Visit>
bool bind_fields([[maybe_unused]] const T& value, [[maybe_unused]] Visit visit) {
  if constexpr (
      requires { T{BaseOf<T>{}}; } ||
      requires { T{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}}; }) {
    return false;
  }
#define RINGLET_DETAIL_LIST(...) \
  { __VA_ARGS__ }
#define RINGLET_DETAIL_4 \
  {}, {}, {}, {}
  // clang-format off
  RINGLET_DETAIL_BIND(RINGLET_DETAIL_LIST(RINGLET_DETAIL_4, RINGLET_DETAIL_4, RINGLET_DETAIL_4), a, b, c, d, e, f, g, h, i, j, k, l)
  RINGLET_DETAIL_BIND(RINGLET_DETAIL_LIST(RINGLET_DETAIL_4, RINGLET_DETAIL_4, {}, {}, {}), a, b, c, d, e, f, g, h, i, j, k)
  RINGLET_DETAIL_BIND(RINGLET_DETAIL_LIST(RINGLET_DETAIL_4, RINGLET_DETAIL_4, {}, {}), a, b, c, d, e, f, g, h, i, j)
  RINGLET_DETAIL_BIND(RINGLET_DETAIL_LIST(RINGLET_DETAIL_4, RINGLET_DETAIL_4, {}), a, b, c, d, e, f, g, h, i)
  RINGLET_DETAIL_BIND(RINGLET_DETAIL_LIST(RINGLET_DETAIL_4, RINGLET_DETAIL_4), a, b, c, d, e, f, g, h)
  RINGLET_DETAIL_BIND(RINGLET_DETAIL_LIST(RINGLET_DETAIL_4, {}, {}, {}), a, b, c, d, e, f, g)
  RINGLET_DETAIL_BIND(RINGLET_DETAIL_LIST(RINGLET_DETAIL_4, {}, {}), a, b, c, d, e, f)
  RINGLET_DETAIL_BIND(RINGLET_DETAIL_LIST(RINGLET_DETAIL_4, {}), a, b, c, d, e)
  RINGLET_DETAIL_BIND(RINGLET_DETAIL_LIST(RINGLET_DETAIL_4), a, b, c, d)
  RINGLET_DETAIL_BIND(RINGLET_DETAIL_LIST({}, {}, {}), a, b, c)
  RINGLET_DETAIL_BIND(RINGLET_DETAIL_LIST({}, {}), a, b)
  RINGLET_DETAIL_BIND(RINGLET_DETAIL_LIST({}), a)
  return false;
  // clang-format on
}

#undef RINGLET_DETAIL_4
#undef RINGLET_DETAIL_LIST
#undef RINGLET_DETAIL_BIND
#pragma GCC diagnostic pop

template <class T>
void describe_fields(Schema& schema) {
  static const T value{};
  const auto visit = [&]<class... Fields>(const char* names, const Fields&... fields) {
    const auto offset = [](const auto& field) {
      return reinterpret_cast<std::uintptr_t>(std::addressof(field)) -
             reinterpret_cast<std::uintptr_t>(std::addressof(value));
    };
    schema.parts = {{&schema_of<Fields>, offset(fields), take_name(names)}...};
    // A bit-field has come as a copy.
    if (((offset(fields) < sizeof(T)) && ...)) schema.kind = Schema::Kind::record;
  };
  if constexpr (requires { value.ringlet_fields(AnyVariable{}); }) {
    value.ringlet_fields(visit);
  } else if constexpr (std::is_aggregate_v<T> && !std::is_union_v<T> && !is_answer<T>) {
    bind_fields(value, [&](const auto&... fields) { visit("", fields...); });
  }
}

template <class T>
void describe_leaf(Schema& schema, Schema::Kind kind = Schema::Kind::leaf) {
  schema.kind = kind;
  schema.read = [](Deserializer& from, std::byte* to) {
    T value{};
    const bool read = read_whole(from, value);
    if (to != nullptr) copy_bytes(to, bytes_of(value), sizeof value);
    return read;
  };
  schema.write = [](Serializer& to, const std::byte* from) {
    T value{};
    copy_bytes(writable_bytes_of(value), from, sizeof value);
    Codec<T>::write(to, value);
  };
}

template <class T>
void describe_row(Schema& schema, std::size_t count) {
  schema.kind = std::is_same_v<T, char> ? Schema::Kind::characters : Schema::Kind::row;
  schema.parts = {{&schema_of<T>, sizeof(T)}};
  schema.count = count;
}

template <class T>
void describe(Schema& schema, Tag<T> /*type*/) {
  if constexpr (std::is_void_v<T> || std::is_empty_v<T>) {
    schema.kind = Schema::Kind::record;
  } else if constexpr (std::is_array_v<T>) {
    describe_row<std::remove_cv_t<std::remove_extent_t<T>>>(schema, std::extent_v<T>);
  } else if constexpr (std::is_same_v<T, Timestamp>) {
    describe_leaf<T>(schema, Schema::Kind::timestamp);
  } else if constexpr (std::is_same_v<T, Binary>) {
    schema.kind = Schema::Kind::binary;
  } else if constexpr ((std::is_arithmetic_v<T> && sizeof(T) <= 8) || std::is_enum_v<T> ||
                       std::is_same_v<T, std::string_view> || std::is_same_v<T, Value> ||
                       std::is_same_v<T, Extension>) {
    describe_leaf<T>(schema);
  } else if constexpr (std::is_class_v<T> && std::is_default_constructible_v<T>) {
    describe_fields<T>(schema);
  }
}

template <std::size_t Capacity>
void describe(Schema& schema, Tag<Text<Capacity>> /*type*/) {
  describe_leaf<Text<Capacity>>(schema);
}

template <class T, std::size_t Count>
void describe(Schema& schema, Tag<std::array<T, Count>> /*type*/) {
  describe_row<T>(schema, Count);
}

template <class T>
void describe(Schema& schema, Tag<Array<T>> /*type*/) {
  schema.kind = Schema::Kind::list;
  schema.parts = {{&schema_of<T>}};
}

template <class K, class V>
void describe(Schema& schema, Tag<Map<K, V>> /*type*/) {
  schema.kind = Schema::Kind::map;
  schema.parts = {{&schema_of<K>}, {&schema_of<V>}};
}

template <class T>
void describe(Schema& schema, Tag<std::optional<T>> /*type*/) {
  schema.kind = Schema::Kind::optional;
  schema.parts = {{&schema_of<T>}};
}

template <class T>
constexpr auto constructor_of() -> void (*)(std::byte*) {
  if constexpr (std::is_default_constructible_v<T>) {
    return [](std::byte* at) { new (at) T(); };
  } else {
    return nullptr;
  }
}

template <class T>
const Schema& schema_of() {
  static const Schema schema = [] {
    Schema made{&typeid(T), wire_size<T>(), is_packed<T>};
    if constexpr (!std::is_array_v<T>) made.construct = constructor_of<T>();
    detail::describe(made, Tag<T>{});
    return made;
  }();
  return schema;
}

template <class A, class... Messages>
ActorSchemas schemas_of_actor() {
  return {&actor_type<A>(),
          constructor_of<A>(),
          {&schema_of<Messages>...},
          {&schema_of<typename HandlerOf<A, Messages>::Reply>...}};
}

}  // namespace ringlet::detail

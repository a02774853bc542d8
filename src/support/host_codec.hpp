// MessagePack for the host's own types, which `Codec` leaves out because they own heap memory:
// strings, paths, vectors, sets, maps, type descriptions, and structs with RINGLET_FIELDS that hold
// any of these. Every other type goes to its `Codec`.
//
// Checkpoint manifests and the frames between ranks both use it. Each of them stores some types in
// its own way, so these functions handle one level and pass each nested value back to the caller.
#pragma once

#include <filesystem>
#include <ringlet/packed.hpp>

#include "support/type_description.hpp"

namespace ringlet::detail {

template <class T>
concept HasNamedFields = requires(T& value) {
  value.ringlet_fields(AnyVariable{});
};

template <class T>
concept IsContainer = requires {
  typename T::allocator_type;
};

template <class T>
concept IsMap = requires {
  typename T::mapped_type;
};

/// Writes `value`, and calls `write_nested(part)` to write each of its fields, keys or elements.
/// A struct becomes a map from the names in its RINGLET_FIELDS.
template <class T, class WriteNested>
void write_host_value(Packer& to, const T& value, WriteNested write_nested) {
  if constexpr (std::is_same_v<T, TypeDescription>) {
    const std::vector<std::byte> stored = value.stored();
    to.raw(stored.data(), stored.size());
  } else if constexpr (std::is_same_v<T, std::filesystem::path>) {
    Codec<std::string_view>::write(to, value.native());
  } else if constexpr (std::is_same_v<T, std::string>) {
    Codec<std::string_view>::write(to, value);
  } else if constexpr (HasNamedFields<T>) {
    value.ringlet_fields([&](const char* names, const auto&... fields) {
      to.map(sizeof...(fields));
      ((Codec<std::string_view>::write(to, take_name(names)), write_nested(fields)), ...);
    });
  } else if constexpr (IsMap<T>) {
    to.map(value.size());
    for (const auto& [key, mapped] : value) write_nested(key), write_nested(mapped);
  } else if constexpr (IsContainer<T>) {
    to.array(value.size());
    for (const auto& element : value) write_nested(element);
  } else {
    Codec<T>::write(to, value);
  }
}

/// Reads a struct's map into `fields`. A field that the map lacks keeps its value, and an entry
/// that names no field is skipped.
template <class ReadNested, class... Fields>
bool read_named_fields(Deserializer& from, ReadNested read_nested, const char* names,
                       Fields&... fields) {
  Item map;
  if (!expect(from, map, ValueKind::map, "expected a map")) return false;
  for (u32 left = map.size; left != 0; --left) {
    Item key;
    if (!expect(from, key, ValueKind::string, "expected a name")) return false;
    const u32 wanted = field_named(names, key);
    u32 field = 0;
    const bool known = ((field++ == wanted && (read_nested(fields), true)) || ...);
    if (!known && !from.skip(0)) return false;
  }
  return true;
}

/// Reads what `write_host_value` wrote, and calls `read_nested(part)`, which must throw if it
/// fails, for each field, key or element. Returns false if the input is malformed, and `from` then
/// says how. Throws InvalidArgument for a damaged TypeDescription.
template <class T, class ReadNested>
bool read_host_value(Deserializer& from, T& value, ReadNested read_nested) {
  if constexpr (std::is_same_v<T, TypeDescription>) {
    const std::byte* start = from.position();
    if (!from.skip(0)) return false;
    value = TypeDescription::from_stored({start, from.position()});
    return true;
  } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, std::filesystem::path>) {
    std::string_view text;
    if (!Codec<std::string_view>::read(from, text, 0)) return false;
    value = text;
    return true;
  } else if constexpr (HasNamedFields<T>) {
    return value.ringlet_fields([&](const char* names, auto&... fields) {
      return read_named_fields(from, read_nested, names, fields...);
    });
  } else if constexpr (IsMap<T>) {
    Item map;
    if (!expect(from, map, ValueKind::map, "expected a map")) return false;
    for (u32 left = map.size; left != 0; --left) {
      typename T::key_type key{};
      read_nested(key);
      read_nested(value[key]);
    }
    return true;
  } else if constexpr (IsContainer<T>) {
    Item array;
    if (!expect(from, array, ValueKind::array, "expected an array")) return false;
    for (u32 left = array.size; left != 0; --left) {
      typename T::value_type element{};
      read_nested(element);
      value.insert(value.end(), std::move(element));
    }
    return true;
  } else {
    return Codec<T>::read(from, value, 0);
  }
}

}  // namespace ringlet::detail

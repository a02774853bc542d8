// Converts between MessagePack and C++ types. A `Writer` is a node's Serializer or the host's
// Packer.
#pragma once

#include <array>
#include <limits>
#include <ringlet/text.hpp>
#include <ringlet/views.hpp>

namespace ringlet::detail {

template <class Type>
struct TypeHasNoMessagePackFormAddRingletFields;

template <class T>
inline constexpr bool is_span = false;
template <class T, std::size_t Extent>
inline constexpr bool is_span<std::span<T, Extent>> = true;

/// Reads and writes a T. Each specialisation has `read(Deserializer&, T&, depth)`,
/// `write(writer, const T&)` and `variable`, which says whether a T holds a view or an optional and
/// so can travel only as MessagePack. The primary template refuses the type.
template <class T>
struct Codec {
  // A span other than Binary counts as variable, so that it fails to compile here and is not
  // copied as a pointer.
  static constexpr bool variable = is_span<T>;

  static bool read(Deserializer& /*from*/, T& /*value*/, u32 /*depth*/) {
    return sizeof(TypeHasNoMessagePackFormAddRingletFields<T>) != 0;
  }
  template <class Writer>
  static void write(Writer& /*to*/, const T& /*value*/) {
    static_assert(sizeof(TypeHasNoMessagePackFormAddRingletFields<T>) != 0);
  }
};

/// Whether a message of this type travels as MessagePack, and not as a copy of its bytes.
template <class M>
inline constexpr bool is_packed = Codec<std::remove_cv_t<M>>::variable;
template <>
inline constexpr bool is_packed<void> = false;

/// Reads the next item, and refuses it with `problem` unless it is of that kind.
RINGLET_DETAIL_OUT_OF_LINE bool expect(Deserializer& from, Item& item, ValueKind kind,
                                       const char* problem) {
  return from.next(item) && (item.kind == kind || from.refuse(item.offset, problem));
}

template <bool Variable>
struct CodecBase {
  static constexpr bool variable = Variable;
};

template <>
struct Codec<bool> : CodecBase<false> {
  RINGLET_DETAIL_OUT_OF_LINE static bool read(Deserializer& from, bool& value, u32 /*depth*/) {
    Item item;
    if (!expect(from, item, ValueKind::boolean, "expected a boolean")) return false;
    value = item.bits != 0;
    return true;
  }
  template <class Writer>
  static void write(Writer& to, bool value) {
    to.boolean(value);
  }
};

/// Reads an integer from `least` to `most`. A float with a whole value is accepted too, because
/// JSON and some packers do not tell the two apart.
RINGLET_DETAIL_OUT_OF_LINE bool read_integer(Deserializer& from, std::int64_t least, u64 most,
                                             u64& bits) {
  constexpr const char* out_of_range = "the number is out of range";
  Item item;
  if (!from.next(item)) return false;
  if (item.kind == ValueKind::real) {
    const auto real = std::bit_cast<double>(item.bits);
    if (real < -0x1p63 || real >= 0x1p64) return from.refuse(item.offset, out_of_range);
    item.negative = real < 0;
    if (real >= 0) item.bits = static_cast<u64>(real);
    if (real < 0) item.bits = 0 - static_cast<u64>(-real);
    const auto whole = static_cast<double>(item.negative ? 0 - item.bits : item.bits);
    if (whole == (item.negative ? -real : real)) item.kind = ValueKind::integer;
  }
  if (item.kind != ValueKind::integer) return from.refuse(item.offset, "expected an integer");
  bits = item.bits;
  return (item.negative ? static_cast<std::int64_t>(bits) >= least : bits <= most) ||
         from.refuse(item.offset, out_of_range);
}

template <class T>
requires std::is_integral_v<T>
struct Codec<T> : CodecBase<false> {
  RINGLET_DETAIL_OUT_OF_LINE static bool read(Deserializer& from, T& value, u32 /*depth*/) {
    u64 bits = 0;
    const bool read = read_integer(from, std::numeric_limits<T>::min(),
                                   static_cast<u64>(std::numeric_limits<T>::max()), bits);
    value = static_cast<T>(bits);
    return read;
  }
  template <class Writer>
  static void write(Writer& to, T value) {
    if constexpr (std::is_signed_v<T>) {
      to.integer(value);
    } else {
      to.natural(value);
    }
  }
};

template <class T>
requires std::is_enum_v<T>
struct Codec<T> : CodecBase<false> {
  using Number = std::underlying_type_t<T>;

  RINGLET_DETAIL_OUT_OF_LINE static bool read(Deserializer& from, T& value, u32 depth) {
    Number number{};
    const bool read = Codec<Number>::read(from, number, depth);
    value = static_cast<T>(number);
    return read;
  }
  template <class Writer>
  static void write(Writer& to, T value) {
    Codec<Number>::write(to, static_cast<Number>(value));
  }
};

template <class T>
requires std::is_floating_point_v<T>
struct Codec<T> : CodecBase<false> {
  RINGLET_DETAIL_OUT_OF_LINE static bool read(Deserializer& from, T& value, u32 /*depth*/) {
    Item item;
    if (!from.next(item)) return false;
    if (item.kind == ValueKind::integer) {
      value = item.negative ? static_cast<T>(static_cast<std::int64_t>(item.bits))
                            : static_cast<T>(item.bits);
      return true;
    }
    if (item.kind != ValueKind::real) return from.refuse(item.offset, "expected a number");
    const auto real = std::bit_cast<double>(item.bits);
    const double size = real < 0 ? -real : real;
    // A double below this bound rounds to the largest float at most. The bound lies above that
    // float so that its printed decimal form is accepted.
    constexpr double past_floats = 0x1.ffffffp127;
    if (sizeof(T) < sizeof real && size >= past_floats &&
        size <= std::numeric_limits<double>::max()) {
      return from.refuse(item.offset, "the number is out of range");
    }
    value = static_cast<T>(real);
    return true;
  }
  template <class Writer>
  static void write(Writer& to, T value) {
    to.real(value);
  }
};

template <>
struct Codec<std::string_view> : CodecBase<true> {
  RINGLET_DETAIL_OUT_OF_LINE static bool read(Deserializer& from, std::string_view& value,
                                              u32 /*depth*/) {
    Item item;
    if (!expect(from, item, ValueKind::string, "expected a string")) return false;
    value = {reinterpret_cast<const char*>(item.bytes), item.size};
    return true;
  }
  template <class Writer>
  static void write(Writer& to, std::string_view value) {
    to.string(reinterpret_cast<const std::byte*>(value.data()), value.size());
  }
};

template <std::size_t Capacity>
struct Codec<Text<Capacity>> : CodecBase<false> {
  RINGLET_DETAIL_OUT_OF_LINE static bool read(Deserializer& from, Text<Capacity>& value,
                                              u32 depth) {
    const u32 offset = from.offset();
    std::string_view text;
    value = {};
    return Codec<std::string_view>::read(from, text, depth) &&
           (value.append(text) || from.refuse(offset, "the string is too long for its Text"));
  }
  template <class Writer>
  static void write(Writer& to, const Text<Capacity>& value) {
    Codec<std::string_view>::write(to, value.view());
  }
};

template <>
struct Codec<Binary> : CodecBase<true> {
  RINGLET_DETAIL_OUT_OF_LINE static bool read(Deserializer& from, Binary& value, u32 /*depth*/) {
    Item item;
    if (!expect(from, item, ValueKind::binary, "expected binary")) return false;
    value = {item.bytes, item.size};
    return true;
  }
  template <class Writer>
  static void write(Writer& to, Binary value) {
    to.binary(value.data(), value.size());
  }
};

template <>
struct Codec<Extension> : CodecBase<true> {
  RINGLET_DETAIL_OUT_OF_LINE static bool read(Deserializer& from, Extension& value, u32 /*depth*/) {
    Item item;
    if (!expect(from, item, ValueKind::extension, "expected an extension")) return false;
    value = {item.extension_type, {item.bytes, item.size}};
    return true;
  }
  template <class Writer>
  static void write(Writer& to, const Extension& value) {
    to.extension(value.type, value.data.data(), value.data.size());
  }
};

/// A timestamp is extension -1, in one of three forms: 32 bits of seconds; 30 bits of nanoseconds
/// and 34 of seconds; or 32 bits of nanoseconds and 64 of seconds.
template <>
struct Codec<Timestamp> : CodecBase<false> {
  static constexpr u32 second_bits = 34;

  RINGLET_DETAIL_OUT_OF_LINE static bool read(Deserializer& from, Timestamp& value, u32 /*depth*/) {
    Item item;
    if (!from.next(item)) return false;
    if (item.kind != ValueKind::extension || item.extension_type != -1 ||
        (item.size != 4 && item.size != 8 && item.size != 12)) {
      return from.refuse(item.offset, "expected a timestamp");
    }
    const bool wide = item.size == 12;
    const u64 last = Deserializer::big_endian(item.bytes + (wide ? 4 : 0), wide ? 8 : item.size);
    value = {
        static_cast<std::int64_t>(wide ? last : last % (u64{1} << second_bits)),
        static_cast<u32>(wide ? Deserializer::big_endian(item.bytes, 4) : last >> second_bits)};
    return value.nanoseconds < 1'000'000'000 ||
           from.refuse(item.offset, "the timestamp has too many nanoseconds");
  }

  template <class Writer>
  RINGLET_DETAIL_OUT_OF_LINE static void write(Writer& to, Timestamp value) {
    const auto seconds = static_cast<u64>(value.seconds);
    const bool wide = seconds >> second_bits != 0 || value.nanoseconds >> 30 != 0;
    const u64 last = wide ? seconds : u64{value.nanoseconds} << second_bits | seconds;
    std::byte bytes[12];
    for (u32 i = 0; i < 4; ++i) bytes[3 - i] = static_cast<std::byte>(value.nanoseconds >> 8 * i);
    for (u32 i = 0; i < 8; ++i) bytes[11 - i] = static_cast<std::byte>(last >> 8 * i);
    const u32 size = wide ? 12 : last >> 32 != 0 ? 8 : 4;
    to.extension(-1, bytes + 12 - size, size);
  }
};

template <>
struct Codec<Value> : CodecBase<true> {
  RINGLET_DETAIL_OUT_OF_LINE static bool read(Deserializer& from, Value& value, u32 depth) {
    const Deserializer start = from;
    if (!from.skip(depth)) return false;
    value.run_ = {start.position(), from.offset() - start.offset()};
    return true;
  }
  template <class Writer>
  static void write(Writer& to, const Value& value) {
    value.run_.size == 0 ? to.nil() : to.raw(value.run_.bytes, value.run_.size);
  }
};

template <class T>
struct Codec<std::optional<T>> : CodecBase<true> {
  RINGLET_DETAIL_OUT_OF_LINE static bool read(Deserializer& from, std::optional<T>& value,
                                              u32 depth) {
    Deserializer ahead = from;
    Item item;
    if (!ahead.next(item) || item.kind != ValueKind::nil) {
      return Codec<T>::read(from, value.emplace(), depth);
    }
    from = ahead;
    value.reset();
    return true;
  }
  template <class Writer>
  static void write(Writer& to, const std::optional<T>& value) {
    value ? Codec<T>::write(to, *value) : to.nil();
  }
};

template <class K, class V>
struct Codec<Entry<K, V>> : CodecBase<is_packed<K> || is_packed<V>> {
  RINGLET_DETAIL_OUT_OF_LINE static bool read(Deserializer& from, Entry<K, V>& entry, u32 depth) {
    return Codec<K>::read(from, entry.key, depth) && Codec<V>::read(from, entry.value, depth);
  }
  template <class Writer>
  static void write(Writer& to, const Entry<K, V>& entry) {
    Codec<K>::write(to, entry.key);
    Codec<V>::write(to, entry.value);
  }
};

template <class T>
inline constexpr bool is_entry = false;
template <class K, class V>
inline constexpr bool is_entry<Entry<K, V>> = true;

/// `read` validates every element, so that iterating over the array later cannot fail.
template <class T>
struct Codec<Array<T>> : CodecBase<true> {
  RINGLET_DETAIL_OUT_OF_LINE static bool read(Deserializer& from, Array<T>& array, u32 depth) {
    Item item;
    const bool starts = is_entry<T> ? expect(from, item, ValueKind::map, "expected a map")
                                    : expect(from, item, ValueKind::array, "expected an array");
    if (!starts || !from.enter(item, depth)) return false;
    const u32 first = from.offset();
    for (u32 i = 0; i < item.size; ++i) {
      T element{};
      if (!Codec<T>::read(from, element, depth + 1)) return false;
    }
    array.elements_ = nullptr;
    array.size_ = item.size;
    array.run_ = {item.bytes, from.offset() - first};
    return true;
  }

  template <class Writer>
  RINGLET_DETAIL_OUT_OF_LINE static void write(Writer& to, const Array<T>& array) {
    is_entry<T> ? to.map(array.size_) : to.array(array.size_);
    if (array.elements_ == nullptr) return to.raw(array.run_.bytes, array.run_.size);
    for (std::size_t i = 0; i < array.size_; ++i) Codec<T>::write(to, array.elements_[i]);
  }
};

template <class K, class V>
struct Codec<Map<K, V>> : Codec<Array<Entry<K, V>>> {};

/// The codec of a `std::array` or a built-in array, which has exactly N elements.
template <class Row, class T, std::size_t N>
struct RowCodec : CodecBase<is_packed<T>> {
  RINGLET_DETAIL_OUT_OF_LINE static bool read(Deserializer& from, Row& row, u32 depth) {
    Item item;
    if (!expect(from, item, ValueKind::array, "expected an array") || !from.enter(item, depth)) {
      return false;
    }
    if (item.size != N) return from.refuse(item.offset, "the array has the wrong length");
    for (T& element : row) {
      if (!Codec<T>::read(from, element, depth + 1)) return false;
    }
    return true;
  }
  template <class Writer>
  RINGLET_DETAIL_OUT_OF_LINE static void write(Writer& to, const Row& row) {
    to.array(N);
    for (const T& element : row) Codec<T>::write(to, element);
  }
};

template <class T, std::size_t N>
struct Codec<std::array<T, N>> : RowCodec<std::array<T, N>, T, N> {};
template <class T, std::size_t N>
struct Codec<T[N]> : RowCodec<T[N], T, N> {};

/// Returns the first name in the list that RINGLET_FIELDS has stringised, and advances past it.
RINGLET_DETAIL_OUT_OF_LINE std::string_view take_name(const char*& names) {
  while (*names == ' ' || *names == ',') ++names;
  const char* first = names;
  while (*names != 0 && *names != ' ' && *names != ',') ++names;
  return {first, static_cast<std::size_t>(names - first)};
}

/// The position of `key` in a list of field names, or all ones if it is not there.
RINGLET_DETAIL_OUT_OF_LINE u32 field_named(const char* names, const Item& key) {
  const std::string_view wanted{reinterpret_cast<const char*>(key.bytes), key.size};
  for (u32 field = 0; key.kind == ValueKind::string && *names != 0; ++field) {
    if (take_name(names) == wanted) return field;
  }
  return ~0U;
}

/// A visitor for `ringlet_fields`, whose return type says whether any field is variable.
struct AnyVariable {
  template <class... Fields>
  constexpr auto operator()(const char* /*names*/, Fields&... /*fields*/) const {
    return std::bool_constant<(is_packed<Fields> || ...)>{};
  }
};

template <class T>
requires requires(T& value) { value.ringlet_fields(AnyVariable{}); }
struct Codec<T> {
  static constexpr bool variable =
      decltype(static_cast<T*>(nullptr)->ringlet_fields(AnyVariable{}))::value;

  /// Fields that the input lacks keep their values, and input that the struct has no field for is
  /// skipped.
  RINGLET_DETAIL_OUT_OF_LINE static bool read(Deserializer& from, T& value, u32 depth) {
    Item item;
    if (!from.next(item)) return false;
    if (!item.nests()) return from.refuse(item.offset, "expected an array or a map");
    if (!from.enter(item, depth)) return false;
    return value.ringlet_fields([&]<class... Fields>(const char* names, Fields&... fields) {
      for (u32 i = 0; i < item.size; ++i) {
        u32 wanted = i;
        if (Item key; item.kind == ValueKind::map) {
          if (!from.next(key) || !from.skip_rest(key, depth + 1)) return false;
          wanted = field_named(names, key);
        }
        u32 field = 0;
        const bool read =
            wanted < sizeof...(Fields)
                ? ((field++ == wanted && Codec<Fields>::read(from, fields, depth + 1)) || ...)
                : from.skip(depth + 1);
        if (!read) return false;
      }
      return true;
    });
  }

  template <class Writer>
  RINGLET_DETAIL_OUT_OF_LINE static void write(Writer& to, const T& value) {
    value.ringlet_fields([&]<class... Fields>(const char* names, const Fields&... fields) {
      to.map(sizeof...(Fields));
      ((Codec<std::string_view>::write(to, take_name(names)), Codec<Fields>::write(to, fields)),
       ...);
    });
  }
};

/// Reads all of the input as one T.
template <class T>
RINGLET_DETAIL_OUT_OF_LINE bool read_whole(Deserializer& from, T& value) {
  return Codec<T>::read(from, value, 0) && from.finish();
}

}  // namespace ringlet::detail

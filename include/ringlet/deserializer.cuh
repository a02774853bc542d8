/// @file
/// The reader of MessagePack, which works in place, checks every read against the end and allocates
/// nothing.
#pragma once

#include <bit>
#include <ringlet/detail/wire/platform.hpp>

namespace ringlet {

/// The kind of a MessagePack value, as `Value::kind` gives it.
enum class ValueKind : std::uint8_t {
  nil,       ///< No value.
  boolean,   ///< True or false.
  integer,   ///< A signed or unsigned integer of up to 64 bits.
  real,      ///< A floating-point number of 32 or 64 bits.
  string,    ///< Text, which is not checked for UTF-8.
  binary,    ///< Bytes.
  array,     ///< A sequence of values.
  map,       ///< A sequence of keys and their values.
  extension  ///< A type number and bytes. A timestamp is an extension.
};

namespace detail {

/// The greatest depth to which arrays, maps and structs may nest.
inline constexpr u32 max_nesting = 32;

/// One decoded value, or the header of an array or a map.
struct Item {
  ValueKind kind = ValueKind::nil;
  bool negative = false;
  std::int8_t extension_type = 0;
  u32 offset = 0;
  u32 size = 0;  ///< The number of bytes, elements or pairs.
  u64 bits = 0;  ///< The value of a boolean, a two's complement integer or a double.
  const std::byte* bytes = nullptr;

  constexpr bool nests() const { return kind == ValueKind::array || kind == ValueKind::map; }
  /// The number of values directly inside this one. A map has two for each pair.
  constexpr u32 children() const { return kind == ValueKind::map ? 2 * size : nests() ? size : 0; }
};

/// A cursor over MessagePack bytes. A call returns false if the input is malformed, and `problem`
/// and `offset` then say why and where.
class Deserializer {
 public:
  Deserializer() = default;
  constexpr Deserializer(const std::byte* data, u32 size) : data_(data), size_(size) {}

  constexpr u32 offset() const { return at_; }
  constexpr const std::byte* position() const { return data_ + at_; }
  constexpr const char* problem() const { return problem_; }

  /// Records a problem with the value at `offset`, and returns false.
  constexpr bool refuse(u32 offset, const char* problem) {
    at_ = offset;
    problem_ = problem;
    return false;
  }

  /// Checks that no input is left.
  constexpr bool finish() { return at_ == size_ || refuse(at_, "bytes follow the value"); }

  /// Reads the next value. Of an array or a map, it reads only the header.
  RINGLET_DETAIL_OUT_OF_LINE bool next(Item& item) {
    item = {};
    item.offset = at_;
    u64 first = 0;
    return (take(1, first) && decode(static_cast<u32>(first), item)) ||
           refuse(item.offset, first == 0xC1 ? "0xc1 starts no value" : "the value is cut short");
  }

  /// Checks the nesting limit for an array or a map that has `depth` others around it.
  constexpr bool enter(const Item& item, u32 depth) {
    return depth < max_nesting || refuse(item.offset, "values nest more than 32 deep");
  }

  /// Skips the contents of the item that `next` has just read.
  RINGLET_DETAIL_OUT_OF_LINE bool skip_rest(Item item, u32 depth) {
    u32 left[max_nesting];
    for (u32 open = 0;;) {
      if (item.nests()) {
        if (!enter(item, depth + open)) return false;
        left[open++] = item.children();
      }
      while (open != 0 && left[open - 1] == 0) --open;
      if (open == 0) return true;
      --left[open - 1];
      if (!next(item)) return false;
    }
  }

  RINGLET_DETAIL_OUT_OF_LINE bool skip(u32 depth) {
    Item item;
    return next(item) && skip_rest(item, depth);
  }

  static constexpr u64 big_endian(const std::byte* bytes, u32 count) {
    u64 value = 0;
    for (u32 i = 0; i < count; ++i) value = value << 8 | static_cast<u64>(bytes[i]);
    return value;
  }

 private:
  RINGLET_DETAIL_INLINE bool take(u32 count, u64& value) {
    if (count > size_ - at_) return false;
    value = big_endian(position(), count);
    at_ += count;
    return true;
  }

  /// What a value's first byte says: its kind, and the width in bytes of the number that follows.
  /// If the width is zero, the first byte itself gives `number`.
  struct Format {
    ValueKind kind;
    u32 width;
    u64 number;
  };

  static constexpr Format format_of(u32 first) {
    using Kind = ValueKind;
    if (first < 0x80 || first >= 0xE0) return {Kind::integer, 0, first};
    if (first < 0x90) return {Kind::map, 0, first - 0x80};
    if (first < 0xA0) return {Kind::array, 0, first - 0x90};
    if (first < 0xC0) return {Kind::string, 0, first - 0xA0};
    if (first < 0xC2) return {Kind::nil, 0, 0};
    if (first < 0xC4) return {Kind::boolean, 0, first - 0xC2};
    if (first < 0xC7) return {Kind::binary, 1U << (first - 0xC4), 0};
    if (first < 0xCA) return {Kind::extension, 1U << (first - 0xC7), 0};
    if (first < 0xCC) return {Kind::real, 4U << (first - 0xCA), 0};
    if (first < 0xD4) return {Kind::integer, 1U << first % 4, 0};
    if (first < 0xD9) return {Kind::extension, 0, 1U << (first - 0xD4)};
    if (first < 0xDC) return {Kind::string, 1U << (first - 0xD9), 0};
    return {first < 0xDE ? Kind::array : Kind::map, 2U << first % 2, 0};
  }

  RINGLET_DETAIL_INLINE bool decode(u32 first, Item& item) {
    Format format = format_of(first);
    if (first == 0xC1 || (format.width != 0 && !take(format.width, format.number))) return false;
    item.kind = format.kind;
    item.bits = format.number;
    if (item.kind == ValueKind::integer && first >= 0xD0) {
      const u64 sign = u64{0x80} << 8 * (format.width == 0 ? 0 : format.width - 1);
      item.negative = (format.number & sign) != 0;
      item.bits = (format.number ^ sign) - sign;
    } else if (first == 0xCA) {
      item.bits = std::bit_cast<u64>(double{std::bit_cast<float>(static_cast<u32>(item.bits))});
    }
    if (item.kind < ValueKind::string) return true;

    u64 type = 0;
    if (item.kind == ValueKind::extension && !take(1, type)) return false;
    item.extension_type = static_cast<std::int8_t>(type);
    // Each element takes at least one byte, so an impossible count is refused before any element
    // is read.
    if (format.number * (item.kind == ValueKind::map ? 2 : 1) > size_ - at_) return false;
    item.size = static_cast<u32>(format.number);
    item.bytes = position();
    if (!item.nests()) at_ += item.size;
    return true;
  }

  const std::byte* data_ = nullptr;
  u32 size_ = 0;
  u32 at_ = 0;
  const char* problem_ = nullptr;
};

}  // namespace detail
}  // namespace ringlet

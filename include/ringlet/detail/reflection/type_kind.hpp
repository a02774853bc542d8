#pragma once

#include <cstdint>

namespace ringlet::detail {

/// The kinds of type that a Shape or a TypeNode describes. Checkpoints hold these numbers, so a new
/// kind goes last.
enum class TypeKind : std::uint8_t {
  opaque,   ///< Only its name and size are known.
  nothing,  ///< void.
  boolean,
  character,  ///< Plain char.
  signed_integer,
  unsigned_integer,
  floating,
  enumeration,  ///< Its argument is the underlying integer.
  record,       ///< A struct or a class. Its bases' fields come first.
  union_of,     ///< Its fields share their bytes.
  array,        ///< `count` of its argument: a built-in array or a std::array.
  text,         ///< A Text of capacity `count`: that many bytes, and then one for the length.
  optional,     ///< Its argument, and then a bool.
  duration,     ///< Its argument counts ticks of `count / divisor` seconds.
  time_point,   ///< Its argument is the duration since the epoch of the clock that `name` gives.
  handle,       ///< A Ref, a Buffer, a Recipient or the like, with the template's arguments.
  named,        ///< A struct that a handle refers to and does not hold. Only its name is given.
  pointer,      ///< A pointer, a reference, a member pointer, or a view that is copied as it is.
  answer,       ///< An Answer, which travels as its arguments: the value and the tag.

  // The kinds below occur only in MessagePack messages, where sizes and offsets mean nothing.
  packed_record,  ///< The fields that RINGLET_FIELDS names, in that order.
  string,
  binary,
  extension,
  value,  ///< Any MessagePack value.
  list,   ///< Any number of elements, whose type is its argument.
  map,    ///< Its arguments are the key and the value.

  /// A Vector or the like. It starts with a RawStorage for each of its arguments, which are the
  /// types of their elements.
  container,
};

constexpr bool is_packed_kind(TypeKind kind) {
  return kind >= TypeKind::packed_record && kind <= TypeKind::map;
}

}  // namespace ringlet::detail

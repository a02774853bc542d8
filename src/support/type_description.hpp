// The one description of a type, against which checkpoints, reloads and the GPU's layout are
// checked. It is the same whichever compiler and standard library the type was built with.
#pragma once

#include <cstddef>
#include <optional>
#include <ringlet/detail/reflection/actor_type.hpp>
#include <ringlet/detail/reflection/type_kind.hpp>
#include <span>
#include <string>
#include <vector>

namespace ringlet::detail {

/// A position in `TypeDescription::nodes`.
using TypeIndex = u32;

struct TypeField {
  std::string name;  ///< Empty for an anonymous union or struct.
  TypeIndex type = 0;
  u64 bit_offset = 0;
  u32 bit_width = 0;  ///< Zero unless it is a bit-field.

  u64 offset() const { return bit_offset / 8; }
  bool operator==(const TypeField&) const = default;
};

struct Enumerator {
  std::string name;
  std::int64_t value = 0;  ///< An unsigned value keeps its bits.

  bool operator==(const Enumerator&) const = default;
};

/// The described type, or one of the types that it is made of or that its handles refer to.
struct TypeNode {
  TypeKind kind = TypeKind::opaque;
  /// A name for people to read. That of a number is like `int32` or `float64`.
  std::string name{};
  u64 size = 0;
  u64 count = 0;
  u64 divisor = 0;
  std::vector<TypeIndex> arguments{};
  std::vector<TypeField> fields{};
  /// Empty if the enumerators are not known.
  std::vector<Enumerator> enumerators{};
  /// If set, `enumerators` has only the values below `seen_enumerator_values`, with one name for
  /// each. This flag is not stored.
  bool may_lack_enumerators = false;
  /// For a record, the indices in `fields` of those that RINGLET_FIELDS names. It is not stored.
  std::vector<u32> listed_fields{};
  /// For a Recipient in a state that was read from debug information, the nodes of its message in
  /// the form in which it travels. They index each other, and are not stored.
  std::vector<TypeNode> message_nodes{};

  bool operator==(const TypeNode&) const = default;
};

/// A type's name and layout, and a graph of the types that it is made of.
struct TypeDescription {
  /// The name as C++ source. Compare names with `canonical_name`.
  std::string name{};
  /// The size and the alignment are both 1 for void and for a packed type.
  u64 size = 0;
  u64 alignment = 0;
  /// A hash of the fields, which is all that checkpoint format 1 knew of them; see
  /// `Layout::fields`. Zero means unknown.
  u64 probe_hash = 0;
  /// The first node is the type itself, and always exists. A handle's argument may lead back to an
  /// earlier node.
  std::vector<TypeNode> nodes{TypeNode{}};
  /// For an incomplete description, a hash of the build ID of the program or library that has the
  /// type. Zero means unknown.
  u64 build = 0;

  /// Describes any of the program's types. The result is complete for every type that an actor's
  /// header sends or holds, if `ringlet_add_actors` or a reload was given that header. For another
  /// type it has what C++20 can tell, which is everything for an aggregate of up to 32 fields.
  static TypeDescription of(const TypeLayout& layout);

  const TypeNode& root() const { return nodes.front(); }

  /// Returns the path to the type's first opaque part, such as `Account.ledger`, or nothing.
  std::optional<std::string> unknown_part() const;
  /// Whether every byte is accounted for. Only between two complete descriptions does the lack of
  /// a `difference` show that the bytes mean the same.
  bool complete() const { return !unknown_part(); }

  /// The form that checkpoints hold, and that processes exchange. Every later release reads it.
  std::vector<std::byte> stored() const;
  /// Parses the result of `stored`. It is safe on any bytes, and takes time and memory in
  /// proportion to their number. Throws InvalidArgument unless every index is in range and every
  /// node has the arguments of its kind. Offsets and sizes are not checked, so compare the result
  /// with a type of the program before trusting them.
  static TypeDescription from_stored(std::span<const std::byte> bytes);

  bool operator==(const TypeDescription&) const = default;
};

/// Whether a comparison lets a field or an enumerator be renamed. A renamed field must not take or
/// give up a name that another field has.
enum class FieldNames { compared, may_be_renamed };

/// Why data that was written as `before` would be misread as `now`, as a clause that names the
/// first such field: "the field total was int64, and is float64". Nothing if it would not.
///
/// The names of the two types themselves, and of the structs in them, may differ. `now` may have
/// more enumerators, and if it is packed, more fields and wider numbers. An opaque part is compared
/// by its size alone.
std::optional<std::string> difference(const TypeDescription& before, const TypeDescription& now,
                                      FieldNames names = FieldNames::compared);

/// Like `difference`, for data that another build may have written. An opaque part may have changed
/// with the build, so it counts as a difference too.
std::optional<std::string> difference_from_stored(const TypeDescription& stored,
                                                  const TypeDescription& now,
                                                  FieldNames names = FieldNames::compared);

/// Makes the node of a number, a bool or a char.
TypeNode number_node(TypeKind kind, u64 size);

/// Returns the name of an array type, such as `int32[2][3]` for two of `int32[3]`.
std::string array_name(const TypeNode& element, u64 count);

/// Returns `outer.field`, where either may be empty. A very long path loses its start.
std::string field_path(std::string_view outer, std::string_view field);

/// A type's name without what compilers and standard libraries spell differently: spaces, inline
/// namespaces and the suffixes of numbers.
std::string canonical_name(std::string_view name);

/// Removes a name's spaces, in which compilers differ.
std::string without_spaces(std::string name);

}  // namespace ringlet::detail

// Converting between JSON and messages. A value that does not fit its type throws InvalidArgument.
#pragma once

#include <nlohmann/json.hpp>
#include <ringlet/detail/host/untyped_calls.hpp>
#include <set>

#include "dynamic/descriptors.hpp"

namespace ringlet::cli {

/// Parses a text, refusing deep nesting and repeated names. Read the result's numbers only through
/// json_number.hpp.
nlohmann::json parse_json(std::string_view text);

/// The message as it travels: its MessagePack if it is packed, and else the struct.
std::vector<std::byte> encode_message(const nlohmann::json& body, const dynamic::Type& type);

/// A message or an answer as JSON.
struct Decoded {
  std::string text{};
  /// The name of a type in it that has no JSON form, and is `null` in the text. Usually empty.
  std::string formless{};
};

/// Decodes the bytes in which a value travels. The first of the nodes is its type.
Decoded decode_value(detail::Bytes bytes, std::span<const detail::TypeNode> nodes, bool packed);

inline Decoded decode_answer(detail::Bytes bytes, const dynamic::Type& type) {
  return decode_value(bytes, detail::description_of(type).nodes, type.packed());
}

/// Returns the value as JSON text. Bytes that are not valid UTF-8 are replaced.
inline std::string dump_json(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

inline bool is_timestamp(const detail::TypeNode& node) { return node.name == "ringlet::Timestamp"; }

inline bool is_signed(const detail::TypeNode& integer) {
  return integer.kind == detail::TypeKind::signed_integer ||
         (integer.kind == detail::TypeKind::character && std::is_signed_v<char>);
}

/// The fields that a struct has in JSON: those of its RINGLET_FIELDS, or else all.
inline std::vector<detail::TypeField> json_fields(const detail::TypeNode& record) {
  if (record.listed_fields.empty()) return record.fields;
  std::vector<detail::TypeField> fields;
  for (const detail::u32 place : record.listed_fields) fields.push_back(record.fields[place]);
  return fields;
}

/// Whether the fields can be an object's members. An anonymous struct has no name, and a field may
/// have the name of one that it hides in a base class.
inline bool have_own_names(const std::vector<detail::TypeField>& fields) {
  std::set<std::string_view> names;
  return std::ranges::all_of(fields, [&](const detail::TypeField& field) {
    return !field.name.empty() && names.insert(field.name).second;
  });
}

/// An enumerator's value in 64 bits of two's complement. Debug information may give a negative one
/// in only as many bits as the enum has.
inline detail::u64 enumerator_bits(const detail::Enumerator& enumerator,
                                   const detail::TypeNode& underlying) {
  const detail::u64 spare = 64 - std::min<detail::u64>(underlying.size * 8, 64);
  const detail::u64 top = static_cast<detail::u64>(enumerator.value) << spare;
  return is_signed(underlying) ? static_cast<detail::u64>(static_cast<std::int64_t>(top) >> spare)
                               : top >> spare;
}

}  // namespace ringlet::cli

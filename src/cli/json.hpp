// Converting between JSON and messages. A value that does not fit its type throws InvalidArgument.
#pragma once

#include <nlohmann/json.hpp>
#include <ringlet/detail/host/untyped_calls.hpp>

#include "dynamic/descriptors.hpp"

namespace ringlet::cli {

/// Parses a text, refusing deep nesting and repeated names. Read the result's numbers only through
/// json_number.hpp.
nlohmann::json parse_json(std::string_view text);

/// The message as it travels: its MessagePack if it is packed, and else the struct.
std::vector<std::byte> encode_message(const nlohmann::json& body, const dynamic::Type& type);

/// The JSON text of an answer, from the bytes in which it travels.
std::string decode_answer(detail::Bytes bytes, const dynamic::Type& type);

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

}  // namespace ringlet::cli

// The stored form of a description is MessagePack: each struct below is an array of its fields, in
// their order. A later release may add fields at the end of any of them.
#include <fmt/format.h>

#include <algorithm>
#include <ringlet/packed.hpp>

#include "support/type_description.hpp"

namespace ringlet::detail {
namespace {

struct StoredTypeField {
  std::string_view name;
  TypeIndex type = 0;
  u64 bit_offset = 0;
  u32 bit_width = 0;
  RINGLET_FIELDS(name, type, bit_offset, bit_width);
};

struct StoredEnumerator {
  std::string_view name;
  std::int64_t value = 0;
  RINGLET_FIELDS(name, value);
};

struct StoredTypeNode {
  TypeKind kind = TypeKind::opaque;
  std::string_view name;
  u64 size = 0;
  u64 count = 0;
  u64 divisor = 0;
  Array<TypeIndex> arguments;
  Array<StoredTypeField> fields;
  Array<StoredEnumerator> enumerators;
  RINGLET_FIELDS(kind, name, size, count, divisor, arguments, fields, enumerators);
};

struct StoredDescription {
  std::string_view name;
  u64 size = 0;
  u64 alignment = 0;
  u64 probe_hash = 0;
  u64 build = 0;
  Array<StoredTypeNode> nodes;
  RINGLET_FIELDS(name, size, alignment, probe_hash, build, nodes);
};

/// Starts an array with these values, and with `more` others that the caller then writes.
template <class... Values>
void start_row(Packer& to, std::size_t more, const Values&... values) {
  to.array(sizeof...(Values) + more);
  (Codec<Values>::write(to, values), ...);
}

bool has_arguments_of_its_kind(const TypeNode& node) {
  switch (node.kind) {
    case TypeKind::enumeration:
    case TypeKind::array:
    case TypeKind::optional:
    case TypeKind::duration:
    case TypeKind::time_point:
    case TypeKind::list:
      return node.arguments.size() == 1;
    case TypeKind::answer:
    case TypeKind::map:
      return node.arguments.size() == 2;
    case TypeKind::handle:
    case TypeKind::container:
      return node.arguments.size() <= 2;
    default:
      return node.arguments.empty();
  }
}

[[noreturn]] void refuse_description(std::string_view reason) {
  throw InvalidArgument{fmt::format("the description of a type is damaged: {}", reason)};
}

TypeNode node_from(const StoredTypeNode& stored, std::size_t node_count) {
  const auto checked = [&](TypeIndex index) {
    if (index >= node_count) refuse_description("it refers to a part that it lacks");
    return index;
  };
  TypeNode node{stored.kind, std::string{stored.name}, stored.size, stored.count, stored.divisor};
  for (const TypeIndex argument : stored.arguments) node.arguments.push_back(checked(argument));
  for (const auto& [name, type, bit_offset, bit_width] : stored.fields)
    node.fields.push_back({std::string{name}, checked(type), bit_offset, bit_width});
  for (const auto& [name, value] : stored.enumerators)
    node.enumerators.push_back({std::string{name}, value});
  if (node.kind > TypeKind::container) refuse_description("a part is of an unknown kind");
  if (!has_arguments_of_its_kind(node)) refuse_description("a part has the wrong arguments");
  return node;
}

}  // namespace

std::vector<std::byte> TypeDescription::stored() const {
  std::vector<std::byte> bytes;
  Packer to{bytes};
  start_row(to, 1, std::string_view{name}, size, alignment, probe_hash, build);
  to.array(nodes.size());
  for (const TypeNode& node : nodes) {
    start_row(to, 2, node.kind, std::string_view{node.name}, node.size, node.count, node.divisor,
              Array<TypeIndex>{node.arguments});
    to.array(node.fields.size());
    for (const TypeField& field : node.fields)
      start_row(to, 0, std::string_view{field.name}, field.type, field.bit_offset, field.bit_width);
    to.array(node.enumerators.size());
    for (const Enumerator& each : node.enumerators)
      start_row(to, 0, std::string_view{each.name}, each.value);
  }
  return bytes;
}

TypeDescription TypeDescription::from_stored(std::span<const std::byte> bytes) try {
  const auto stored = unpack_message<StoredDescription>(bytes);
  if (stored.nodes.empty()) refuse_description("it is empty");
  TypeDescription type{.name = std::string{stored.name},
                       .size = stored.size,
                       .alignment = stored.alignment,
                       .probe_hash = stored.probe_hash,
                       .nodes = {},
                       .build = stored.build};
  for (const StoredTypeNode& node : stored.nodes)
    type.nodes.push_back(node_from(node, stored.nodes.size()));
  return type;
} catch (const MalformedMessage& error) {
  refuse_description(error.what());
}

}  // namespace ringlet::detail

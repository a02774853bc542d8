#include "declarations/type_reader.hpp"

#include <dwarf.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <sstream>

#include "declarations/members.hpp"

namespace ringlet::detail {
namespace {

using DieOrVoid = std::optional<Die>;

/// Returns the kind of a type of the standard library's or Ringlet's, and nothing for others. A
/// view has the kind that it has in MessagePack.
std::optional<TypeKind> library_kind(const DebugInfo& info, const Die& type) {
  static const std::map<std::string, TypeKind> kinds{
      {"std::array", TypeKind::array},
      {"std::optional", TypeKind::optional},
      {"std::chrono::duration", TypeKind::duration},
      {"std::chrono::time_point", TypeKind::time_point},
      {"std::basic_string_view", TypeKind::string},
      {"std::span", TypeKind::binary},
      {"ringlet::Text", TypeKind::text},
      {"ringlet::Answer", TypeKind::answer},
      {"ringlet::Extension", TypeKind::extension},
      {"ringlet::Value", TypeKind::value},
      {"ringlet::Array", TypeKind::list},
      {"ringlet::Map", TypeKind::map},
      {"ringlet::Deque", TypeKind::container},
      {"ringlet::HashMap", TypeKind::container},
      {"ringlet::PriorityQueue", TypeKind::container},
      {"ringlet::String", TypeKind::container},
      {"ringlet::Vector", TypeKind::container},
      {"ringlet::AnyRef", TypeKind::handle},
      {"ringlet::Buffer", TypeKind::handle},
      {"ringlet::Group", TypeKind::handle},
      {"ringlet::Keyed", TypeKind::handle},
      {"ringlet::KeyRef", TypeKind::handle},
      {"ringlet::Phase", TypeKind::handle},
      {"ringlet::Pool", TypeKind::handle},
      {"ringlet::Promise", TypeKind::handle},
      {"ringlet::Recipient", TypeKind::handle},
      {"ringlet::Ref", TypeKind::handle},
      {"ringlet::Timer", TypeKind::handle},
      {"ringlet::Topic", TypeKind::handle}};
  const std::string name = canonical_name(info.name_of(type));
  // A type that is nested in a template, such as an iterator, is none of them.
  if (name.find('<') != std::string::npos && !name.ends_with('>')) return std::nullopt;
  const auto found = kinds.find(name.substr(0, name.find('<')));
  return found != kinds.end() ? std::optional{found->second} : std::nullopt;
}

std::vector<DieOrVoid> type_arguments(const Die& instance) {
  std::vector<DieOrVoid> arguments;
  for (const Die& parameter : instance.children(DW_TAG_template_type_parameter))
    arguments.push_back(parameter.type());
  return arguments;
}

u64 size_of(const Die& type) { return type.number(DW_AT_byte_size).value_or(0); }

TypeNode number_of(const Die& type) {
  const u64 encoding = type.number(DW_AT_encoding).value_or(0);
  if (type.name() == "char") return number_node(TypeKind::character, 1);
  if (encoding == DW_ATE_boolean) return number_node(TypeKind::boolean, 1);
  if (encoding == DW_ATE_float) return number_node(TypeKind::floating, size_of(type));
  if (encoding == DW_ATE_signed || encoding == DW_ATE_signed_char)
    return number_node(TypeKind::signed_integer, size_of(type));
  if (encoding == DW_ATE_unsigned || encoding == DW_ATE_unsigned_char || encoding == DW_ATE_UTF)
    return number_node(TypeKind::unsigned_integer, size_of(type));
  return {TypeKind::opaque, std::string{type.name()}, size_of(type)};
}

class TypeReader {
 public:
  TypeReader(const DebugInfo& info, bool is_state) : info_(info), is_state_(is_state) {}

  TypeIndex add(const DieOrVoid& type, bool packed) {
    const auto [known, fresh] =
        indices_.emplace(std::pair{type ? type->offset() : 0, packed}, next_index());
    if (!fresh) return known->second;
    append({});
    std::vector<std::string> places;
    TypeNode node = type ? node_of(*type, packed, places) : TypeNode{TypeKind::nothing, "void"};
    nodes_[known->second] = std::move(node);
    places_[known->second] = std::move(places);
    return known->second;
  }

  ReadType take() {
    std::string name = nodes_.front().name;
    return {{.name = std::move(name), .nodes = std::move(nodes_)}, std::move(places_)};
  }

 private:
  TypeIndex next_index() const { return static_cast<TypeIndex>(nodes_.size()); }

  TypeIndex append(TypeNode node) {
    nodes_.push_back(std::move(node));
    places_.emplace_back();
    return next_index() - 1;
  }

  TypeNode node_of(const Die& type, bool packed, std::vector<std::string>& places) {
    if (type.tag() == DW_TAG_base_type) return number_of(type);
    if (type.tag() == DW_TAG_array_type) return built_in_array(type, packed);
    if (type.tag() == DW_TAG_enumeration_type) return enumeration(type, packed);
    if (!type.is_struct()) return {TypeKind::pointer, "a pointer", sizeof(void*)};
    TypeNode node{TypeKind::opaque, info_.name_of(type), size_of(type)};
    if (type.has(DW_AT_declaration)) return node;
    if (const std::optional<TypeKind> kind = library_kind(info_, type)) {
      node.kind = *kind;
      return library_type(std::move(node), type, packed);
    }
    const std::vector<std::string> listed = listed_in(type);
    if (packed && !listed.empty()) return packed_record(type, listed, places);

    node.kind = type.tag() == DW_TAG_union_type ? TypeKind::union_of : TypeKind::record;
    const std::vector<DataMember> members = members_of(type);
    for (const auto& [die, bit_offset, bit_width] : members) {
      node.fields.push_back(
          {std::string{die.name()}, add(die.type(), packed), bit_offset, bit_width});
      places.push_back(die.place());
    }
    for (const std::string& name : listed) {
      if (const DataMember* member = member_named(members, name))
        node.listed_fields.push_back(static_cast<u32>(member - members.data()));
    }
    return node;
  }

  TypeNode packed_record(const Die& type, const std::vector<std::string>& listed,
                         std::vector<std::string>& places) {
    TypeNode node{TypeKind::packed_record, info_.name_of(type)};
    const std::vector<DataMember> members = members_of(type);
    for (const std::string& name : listed) {
      const DataMember* member = member_named(members, name);
      node.fields.push_back(
          {name, member != nullptr ? add(member->die.type(), true) : append({.name = name})});
      places.push_back(member != nullptr ? member->die.place() : type.place());
    }
    return node;
  }

  TypeNode array_of(TypeIndex element, u64 count) const {
    return {
        TypeKind::array, array_name(nodes_[element], count), nodes_[element].size * count, count, 0,
        {element}};
  }

  TypeNode built_in_array(const Die& type, bool packed) {
    const std::vector<Die> ranges = type.children(DW_TAG_subrange_type);
    const auto count = [&](std::size_t i) {
      const auto last = ranges.at(i).number(DW_AT_upper_bound);
      return last ? *last + 1 : ranges[i].number(DW_AT_count).value_or(0);
    };
    TypeIndex element = add(type.type(), packed);
    for (std::size_t i = ranges.size(); i-- > 1;) element = append(array_of(element, count(i)));
    return array_of(element, count(0));
  }

  TypeNode enumeration(const Die& type, bool packed) {
    TypeNode node{TypeKind::enumeration, info_.name_of(type), size_of(type)};
    node.arguments = {add(type.type(), packed)};
    for (const Die& each : type.children(DW_TAG_enumerator)) {
      node.enumerators.push_back(
          {std::string{each.name()},
           static_cast<std::int64_t>(each.number(DW_AT_const_value).value_or(0))});
    }
    return node;
  }

  /// Adds the type that a handle refers to. The handle does not hold it, so a struct gets only a
  /// name.
  TypeIndex referred(const DieOrVoid& type) {
    if (!type || !type->is_struct()) return add(type, false);
    return append({TypeKind::named, info_.name_of(*type)});
  }

  TypeNode library_type(TypeNode node, const Die& type, bool packed) {
    if (is_packed_kind(node.kind) && !packed) {
      node.kind = TypeKind::pointer;
      return node;
    }
    std::vector<DieOrVoid> arguments = type_arguments(type);
    const auto add_arguments = [&](std::size_t count) {
      for (std::size_t i = 0; i < count; ++i)
        node.arguments.push_back(add(arguments.at(i), packed));
    };
    switch (node.kind) {
      case TypeKind::array:
        add_arguments(1);
        node.count = type.children(DW_TAG_template_value_parameter)
                         .at(0)
                         .number(DW_AT_const_value)
                         .value_or(0);
        node.name = array_of(node.arguments[0], node.count).name;
        break;
      case TypeKind::text:
        node.count = node.size - 1;
        break;
      case TypeKind::optional:
        add_arguments(1);
        break;
      case TypeKind::duration:
        add_arguments(1);
        read_period(node, arguments.at(1));
        break;
      case TypeKind::time_point:
        node.name = arguments.at(0) ? info_.name_of(*arguments[0]) : "void";
        node.arguments = {add(arguments.at(1), packed)};
        break;
      case TypeKind::answer:
        node.size = 0;
        arguments.resize(2);
        node.arguments = {add(arguments[0], travels_packed(info_, arguments[0])),
                          add(arguments[1], false)};
        break;
      case TypeKind::handle:
        for (const DieOrVoid& argument : arguments) {
          node.arguments.push_back(node.name.starts_with("ringlet::Buffer<") ? add(argument, false)
                                                                             : referred(argument));
        }
        if (is_state_ && !arguments.empty() && node.name.starts_with("ringlet::Recipient<")) {
          const DieOrVoid& message = arguments.front();
          node.message_nodes =
              read_type(info_, message, travels_packed(info_, message)).description.nodes;
        }
        break;
      case TypeKind::container:
        for (const DataMember& member : members_of(type)) {
          if (const DieOrVoid storage = member.die.type(); storage && storage->is_struct())
            node.arguments.push_back(add(type_arguments(*storage).at(0), false));
        }
        break;
      case TypeKind::list:
        if (arguments.at(0) && info_.name_of(*arguments[0]).starts_with("ringlet::Entry<")) {
          node.kind = TypeKind::map;
          arguments = type_arguments(*arguments[0]);
        }
        [[fallthrough]];
      case TypeKind::map:
        add_arguments(arguments.size());
        break;
      default:
        break;
    }
    return node;
  }

  static void read_period(TypeNode& duration, const DieOrVoid& ratio) {
    std::istringstream name{canonical_name(ratio ? ratio->name() : "")};
    name.ignore(static_cast<std::streamsize>(sizeof "ratio"));
    (name >> duration.count).ignore() >> duration.divisor;
    const u64 common = std::max<u64>(std::gcd(duration.count, duration.divisor), 1);
    duration.count /= common;
    duration.divisor /= common;
  }

  const DebugInfo& info_;
  bool is_state_;
  std::vector<TypeNode> nodes_;
  std::vector<std::vector<std::string>> places_;
  std::map<std::pair<Dwarf_Off, bool>, TypeIndex> indices_;
};

}  // namespace

bool travels_packed(const DebugInfo& info, const DieOrVoid& type) {
  if (!type) return false;
  if (type->tag() == DW_TAG_array_type) return travels_packed(info, type->type());
  if (!type->is_struct()) return false;
  const auto is_packed_argument = [&](const DieOrVoid& argument) {
    return travels_packed(info, argument);
  };
  const std::optional<TypeKind> kind = library_kind(info, *type);
  if (kind == TypeKind::array || info.name_of(*type).starts_with("ringlet::Entry<"))
    return std::ranges::any_of(type_arguments(*type), is_packed_argument);
  if (kind) return kind == TypeKind::optional || is_packed_kind(*kind);
  const std::vector<DataMember> members = members_of(*type);
  return std::ranges::any_of(listed_in(*type), [&](const std::string& name) {
    const DataMember* member = member_named(members, name);
    return member != nullptr && travels_packed(info, member->die.type());
  });
}

ReadType read_type(const DebugInfo& info, const DieOrVoid& type, bool packed) {
  TypeReader reader{info, /*is_state=*/false};
  reader.add(type, packed);
  return reader.take();
}

ReadType read_state(const DebugInfo& info, const DieOrVoid& type) {
  TypeReader reader{info, /*is_state=*/true};
  reader.add(type, false);
  return reader.take();
}

}  // namespace ringlet::detail

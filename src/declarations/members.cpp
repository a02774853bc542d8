#include "declarations/members.hpp"

#include <dwarf.h>

#include <algorithm>
#include <sstream>

namespace ringlet::detail {
namespace {

std::vector<Die> bases_of(const Die& record) {
  std::vector<Die> bases;
  for (const Die& base : record.children(DW_TAG_inheritance)) {
    if (const auto type = base.type()) bases.push_back(*type);
  }
  return bases;
}

std::uint64_t bit_offset_of(const Die& member) {
  if (const auto bits = member.number(DW_AT_data_bit_offset)) return *bits;
  const std::uint64_t start = member.number(DW_AT_data_member_location).value_or(0) * 8;
  // The older form counts from the top bit of the integer that holds a bit-field.
  const auto from_top = member.number(DW_AT_bit_offset);
  if (!from_top) return start;
  return start + member.number(DW_AT_byte_size).value_or(0) * 8 - *from_top -
         member.number(DW_AT_bit_size).value_or(0);
}

/// Returns a macro's arguments. RINGLET_FIELDS and RINGLET_LEFT_OUT each declare a function whose
/// parameter's type, a Spelled, has their text in its template arguments.
std::vector<std::string> traced_names(const Die& record, std::string_view function) {
  std::string text;
  for (const Die& each : record.children(DW_TAG_subprogram)) {
    if (each.name() != function) continue;
    const std::optional<Die> pointer = each.children(DW_TAG_formal_parameter).at(0).type();
    const std::optional<Die> spelled = pointer ? pointer->type() : std::nullopt;
    std::istringstream bytes{std::string{spelled ? spelled->name() : ""}};
    bytes.ignore(static_cast<std::streamsize>(sizeof "Spelled"));
    for (int byte = 0; bytes >> byte; bytes.ignore())
      text += byte == ',' ? ' ' : static_cast<char>(byte);
    text += ' ';
  }
  std::istringstream words{text};
  return {std::istream_iterator<std::string>{words}, {}};
}

std::vector<std::string> left_out_of(const Die& record) {
  std::vector<std::string> names = traced_names(record, "ringlet_left_out");
  for (const Die& base : bases_of(record))
    std::ranges::move(left_out_of(base), std::back_inserter(names));
  return names;
}

std::string_view unqualified(std::string_view argument) {
  return argument.substr(argument.find_last_of(":>") + 1);
}

/// Whether some argument names the member, or a part of it as in `corner.x`.
bool is_among(const Die& member, const std::vector<std::string>& arguments) {
  if (member.name().empty()) {
    const std::optional<Die> anonymous = member.type();
    return !anonymous || std::ranges::any_of(members_of(*anonymous), [&](const DataMember& inner) {
      return is_among(inner.die, arguments);
    });
  }
  return std::ranges::any_of(arguments, [&](std::string_view argument) {
    return unqualified(argument.substr(0, argument.find_first_of(".["))) == member.name();
  });
}

}  // namespace

std::vector<DataMember> members_of(const Die& record) {
  std::vector<DataMember> members;
  for (const Die& base : record.children(DW_TAG_inheritance)) {
    const std::optional<Die> type = base.type();
    if (!type) continue;
    for (DataMember inherited : members_of(*type)) {
      inherited.bit_offset += bit_offset_of(base);
      members.push_back(inherited);
    }
  }
  for (const Die& member : record.children(DW_TAG_member)) {
    if (member.has(DW_AT_declaration)) continue;  // It is static.
    members.push_back({member, bit_offset_of(member),
                       static_cast<std::uint32_t>(member.number(DW_AT_bit_size).value_or(0))});
  }
  return members;
}

std::vector<std::string> listed_in(const Die& record) {
  std::vector<std::string> names = traced_names(record, "ringlet_listed");
  for (const Die& base : bases_of(record)) {
    if (names.empty()) names = listed_in(base);
  }
  return names;
}

const DataMember* member_named(const std::vector<DataMember>& members, std::string_view argument) {
  const auto found = std::find_if(members.rbegin(), members.rend(), [&](const DataMember& member) {
    return member.die.name() == unqualified(argument);
  });
  return found != members.rend() ? &*found : nullptr;
}

std::vector<DataMember> unlisted_members(const Die& record) {
  std::vector<std::string> names = listed_in(record);
  if (names.empty()) return {};
  std::ranges::move(left_out_of(record), std::back_inserter(names));
  std::vector<DataMember> members = members_of(record);
  std::erase_if(members, [&](const DataMember& member) { return is_among(member.die, names); });
  return members;
}

}  // namespace ringlet::detail

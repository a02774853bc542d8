// A struct's data members, and which of them RINGLET_FIELDS and RINGLET_LEFT_OUT name.
#pragma once

#include "declarations/debug_info.hpp"

namespace ringlet::detail {

struct DataMember {
  Die die;
  std::uint64_t bit_offset;
  std::uint32_t bit_width;  ///< Zero unless it is a bit-field.
};

/// Returns the data members in the order of their declarations, with those of the bases first.
std::vector<DataMember> members_of(const Die& record);

/// Returns the arguments of the struct's RINGLET_FIELDS, or else of the one that it inherits. The
/// list is empty if it has neither.
std::vector<std::string> listed_in(const Die& record);

/// Returns the member that an argument of RINGLET_FIELDS names, or null. That is the last member of
/// that name, which hides any in the bases.
const DataMember* member_named(const std::vector<DataMember>& members, std::string_view argument);

/// Returns the members that neither RINGLET_FIELDS nor RINGLET_LEFT_OUT names. A struct without
/// RINGLET_FIELDS has none.
std::vector<DataMember> unlisted_members(const Die& record);

}  // namespace ringlet::detail

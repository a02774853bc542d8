// Making a TypeDescription from a type's debug information.
#pragma once

#include "declarations/debug_info.hpp"
#include "support/type_description.hpp"

namespace ringlet::detail {

/// A type as debug information describes it.
struct ReadType {
  /// It has only its name and its nodes.
  TypeDescription description;
  /// For each node, "file:line: " for each of its fields.
  std::vector<std::vector<std::string>> places;
};

/// Whether the type travels as MessagePack, by the rule of `is_packed`: its listed fields lead to a
/// view or an optional.
bool travels_packed(const DebugInfo& info, const std::optional<Die>& type);

/// Describes what MessagePack holds of the type if `packed`, and otherwise its bytes. An empty
/// `type` means void.
ReadType read_type(const DebugInfo& info, const std::optional<Die>& type, bool packed);

/// Describes the bytes of an actor's state, and gives each Recipient in it its `message_nodes`.
ReadType read_state(const DebugInfo& info, const std::optional<Die>& type);

}  // namespace ringlet::detail

#pragma once

#include <map>
#include <ringlet/detail/reflection/actor_type.hpp>
#include <string>
#include <vector>

namespace ringlet::detail {

/// The names that are needed to describe an actor type's samples. They are copied, since the type's
/// shared library may be unloaded before they are read.
struct MeteredType {
  std::string name;
  std::vector<std::string> messages;
  KeyKind key;

  static MeteredType of(const ActorType& type);

  /// Returns the key or the position of the sample's receiver, as text.
  std::string receiver_of(const Sample& sample) const;
  std::string message_of(const Sample& sample) const;
};

/// One node's types, by their type numbers there.
using MeteredTypes = std::map<u32, MeteredType>;

}  // namespace ringlet::detail

#pragma once

#include <map>
#include <ringlet/detail/reflection/actor_type.hpp>
#include <string>
#include <vector>

namespace ringlet::detail {

/// What is kept of an actor type in order to describe its samples. Its library may be gone by then.
struct MeteredType {
  std::string name;
  std::vector<std::string> messages;
  KeyKind key;

  static MeteredType of(const ActorType& type);

  /// The key or the position of the sample's receiver.
  std::string receiver_of(const Sample& sample) const;
  std::string message_of(const Sample& sample) const;
};

/// By their numbers on one node.
using MeteredTypes = std::map<u32, MeteredType>;

}  // namespace ringlet::detail

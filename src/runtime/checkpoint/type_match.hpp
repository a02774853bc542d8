#pragma once

#include "runtime/checkpoint/checkpoints.hpp"

namespace ringlet::detail {

/// A stored actor type, and what it is in this program. What throws, throws CheckpointError.
class TypeMatch {
 public:
  TypeMatch(const StoredActorType& stored, const KnownTypes& known);

  const ActorType& type() const { return *type_; }

  /// States in this program's layout. One for which `wanted` is false may be anything.
  Blob states(const Blob& stored, const std::function<bool(std::size_t)>& wanted) const;
  /// Refuses a message or a timer for this type if the message's layout has changed.
  void check_pending(Header header) const;
  /// The same, and upgrades the state that a signal to spawn may carry.
  void adapt(StoredMessage& message) const;

 private:
  const StoredActorType* stored_;
  const ActorType* type_ = nullptr;
  const Conversion* conversion_ = nullptr;
  std::vector<bool> changed_messages_;
};

}  // namespace ringlet::detail

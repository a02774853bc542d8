#pragma once

#include "runtime/checkpoint/checkpoints.hpp"
#include "runtime/checkpoint/upgrade_choice.hpp"

namespace ringlet::detail {

/// Pairs a stored actor type with the type of that name in this program, and checks that they are
/// compatible. Its calls throw CheckpointError.
class TypeMatch {
 public:
  TypeMatch(const StoredActorType& stored, const KnownTypes& known);

  const ActorType& type() const { return *type_; }

  /// Converts stored states to this program's layout.
  StoredStates states(const StoredStates& stored) const;
  /// Gives stored event queues the size of event that this program has, and checks their events.
  StoredStates events(const StoredStates& queues) const;
  /// Converts a group's constants. The result is empty for the default ones.
  Blob constants(const Blob& stored) const;
  /// Converts a state that a `create` or `spawn` message carries. It must still fit in a message.
  Blob spawn_state(Bytes stored) const;

  /// Throws if the type of a pending message or timer, with that header, has changed.
  void check_pending(Header header) const;
  /// Throws CheckpointError if the answer to that question, which the type has, has changed.
  void check_reduced(Header question) const;

  /// The old types of the upgrades that the restored states no longer need.
  const std::vector<TypeDescription>& upgrades_passed() const { return upgrade_.passed; }

 private:
  void compare_messages();
  void compare_constants(std::span<const Conversion> conversions);

  const StoredActorType* stored_;
  const ActorType* type_ = nullptr;
  UpgradeChoice upgrade_;
  const Conversion* constants_upgrade_ = nullptr;
  /// For each message, how it has changed, if it has.
  std::vector<std::optional<std::string>> changed_messages_;
};

/// Throws CheckpointError unless the port has the message and answer types that the stored one had.
void check_port_types(const StoredPort& stored, const PortSignature& now);

}  // namespace ringlet::detail

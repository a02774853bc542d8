// The checks that keep reloaded code compatible with the types that the program was built with.
#pragma once

#include <map>
#include <ringlet/views.hpp>
#include <vector>

#include "declarations/declarations.hpp"

namespace ringlet::detail {

/// The parts of an actor type that its states, its queued messages and its senders depend on. A
/// reload may change anything else.
struct ActorInterface {
  struct Part {
    TypeDescription type;
    DispatchFlags dispatch_flags;

    RINGLET_FIELDS(type, dispatch_flags);
  };

  /// The state, then each message, then each reply, and last any constants.
  std::vector<Part> parts;

  RINGLET_FIELDS(parts);

  static ActorInterface of(const ActorType& type);

  /// The actor's name without spaces, which compilers place differently.
  std::string key() const { return without_spaces(parts.front().type.name); }
  std::size_t messages() const { return (parts.size() - 1) / 2; }
  Needs needs() const;
};

/// Throws InvalidArgument if reloaded code has changed a message that the program was built with.
/// This also covers messages that no actor lists, because they go to an inbox, a service or a
/// topic.
void check_messages_unchanged(const Declarations& code);

/// Keeps reloaded code and the program's own types in agreement. Use it only between leases. On a
/// mismatch, `admit` and `check` throw an InvalidArgument that names it, and change nothing.
class Interfaces {
 public:
  /// Records a type that the host is about to spawn, and checks it against any reloaded code.
  void admit(const ActorType& type);
  /// Checks new code against the types that have been spawned.
  void check(const std::vector<ActorInterface>& code) const;
  /// Records the code that is being installed.
  void replace(const std::vector<ActorInterface>& code);

 private:
  /// One name may have several types, from different libraries. A library may have been closed
  /// since, so the pointers serve only as keys.
  std::map<std::string, std::map<const ActorType*, ActorInterface>> spawned_;
  std::map<std::string, ActorInterface> loaded_;
};

}  // namespace ringlet::detail

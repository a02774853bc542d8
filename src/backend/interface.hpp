#pragma once

#include <map>
#include <ringlet/views.hpp>
#include <vector>

#include "declarations/declarations.hpp"

namespace ringlet::detail {

/// All that states, queued messages and senders depend on in an actor type. A reload may change
/// anything else.
struct ActorInterface {
  struct Part {
    TypeDescription type;
    DispatchFlags dispatch_flags;

    RINGLET_FIELDS(type, dispatch_flags);
  };

  /// The state, then each message, then each reply.
  std::vector<Part> parts;

  RINGLET_FIELDS(parts);

  static ActorInterface of(const ActorType& type);

  /// As `without_spaces` gives it.
  std::string key() const { return without_spaces(parts.front().type.name); }
  Needs needs() const;
};

/// Throws InvalidArgument if reloaded code has changed a message that the program was built with.
/// That covers those which no actor lists, since they go to an inbox, a service or a topic.
void check_messages_unchanged(const Declarations& code);

/// Keeps reloaded code and the program's own types in agreement. Only between leases. What throws,
/// throws an InvalidArgument that names the difference, and changes nothing.
class Interfaces {
 public:
  /// The host is about to spawn it.
  void admit(const ActorType& type);
  /// Whether this code may be installed.
  void check(const std::vector<ActorInterface>& code) const;
  void replace(const std::vector<ActorInterface>& code);

 private:
  /// Two libraries may each have a type of one name. Either may have been closed since.
  std::map<std::string, std::map<const ActorType*, ActorInterface>> spawned_;
  std::map<std::string, ActorInterface> loaded_;
};

}  // namespace ringlet::detail

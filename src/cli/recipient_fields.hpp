// Finding the Recipient fields of an actor's state.
#pragma once

#include "dynamic/descriptors.hpp"

namespace ringlet::cli {

/// A Recipient in a state. It refers to the descriptor's library.
struct RecipientField {
  std::string path;                              ///< Such as `alarm`, or `ports[2].out`.
  std::size_t offset;                            ///< In bytes, from the start of the state.
  const std::vector<detail::TypeNode>* message;  ///< Its type, which is the first of these nodes.
  bool packed;
  bool wants_answer;  ///< Whether it is a `Recipient<M, R>` whose `R` is not void.

  /// The bytes in which a message travels, or `variable_size`.
  detail::u32 message_size() const;
};

/// Lists the Recipients of a state, with those in its structs and arrays. It leaves out those in a
/// union or an optional, and those whose message type the header does not define.
std::vector<RecipientField> recipient_fields(const dynamic::Actor& actor);

}  // namespace ringlet::cli

// Makes the runtime's records of types that exist in no compiled code, from their descriptions.
//
// The results last until the process ends, since systems and checkpoints refer to them.
#pragma once

#include <optional>
#include <vector>

#include "support/type_description.hpp"

namespace ringlet::detail {

/// Users see the name of the description's first node.
TypeLayout described_layout(TypeDescription type);

struct DescribedMessage {
  TypeLayout message;
  std::optional<TypeLayout> reply;
  bool takes_promise;
};

/// Makes a generated type; see generated_actor.hpp. The name of the state's description is that of
/// the type in its source.
const ActorType& described_actor(TypeLayout state, Traits traits, bool has_start_hook,
                                 const std::vector<DescribedMessage>& messages,
                                 std::optional<TypeLayout> constants);

}  // namespace ringlet::detail

// Actor types whose C++ a program writes while it runs, as the Python package does.
//
// The writer also describes the type, so no host compiler is needed to run it on a GPU. Its
// ActorType has no `handle`, and a node has code for it only after `Reloader::start` has added it.
#pragma once

#include <string>

#include "support/type_description.hpp"

namespace ringlet::detail {

/// One version of the code of a generated type.
struct GeneratedActor {
  const ActorType* type;
  /// A whole translation unit with one RINGLET_ACTOR. It may use `__int128`.
  std::string source;
};

inline bool is_generated(const ActorType& type) { return type.handle == nullptr; }

/// The name of a generated type in its source. No other type has it, whereas several may have the
/// name that users see.
inline const std::string& source_name_of(const ActorType& type) {
  return (*type.state.loaded)->name;
}

/// Lets a GPU start with no actor types, since they will be generated later.
void expect_generated_actors();
bool expects_generated_actors();

}  // namespace ringlet::detail

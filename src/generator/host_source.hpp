#pragma once

#include <map>
#include <ringlet/detail/reflection/module.hpp>
#include <string>
#include <vector>

#include "generator/listing.hpp"
#include "support/type_description.hpp"
#include "toolkit/compiler/binary.hpp"

namespace ringlet::detail {

struct BuiltActors {
  ActorSources sources;
  std::vector<ListedActor> actors;
  std::map<std::pair<int, KernelKind>, BinaryState> cubins;  ///< By architecture and kind.
  std::vector<TypeDescription> types;                        ///< Those of the headers.
  std::string problem;  ///< Why there are no actors, if NVRTC was missing.
};

/// C++ that checks the host's layouts against the GPU's, and registers an ActorModule. It defines
/// the C symbol `anchor`, by which a linker can be made to keep it in a static library.
std::string host_source(const BuiltActors& built, const std::string& anchor);

}  // namespace ringlet::detail

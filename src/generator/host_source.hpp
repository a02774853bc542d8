// Generating the C++ source that `ringlet_add_actors` links into the user's program.
#pragma once

#include <map>
#include <ringlet/detail/reflection/module.hpp>
#include <string>
#include <vector>

#include "generator/listing.hpp"
#include "support/type_description.hpp"
#include "toolkit/compiler/binary.hpp"

namespace ringlet::detail {

/// All that the generator has learnt and compiled for one set of headers.
struct BuiltActors {
  ActorSources sources;
  std::vector<ListedActor> actors;
  std::map<std::pair<int, KernelKind>, BinaryState> cubins;  ///< By architecture and kind.
  std::vector<TypeDescription> types;                        ///< The types that the headers define.
  std::string problem;  ///< Why `actors` is empty, if NVRTC was missing.
};

/// Returns any bytes as C++ that initialises a `std::string_view`.
std::string view_literal(std::string_view bytes);

/// Returns C++ that checks the host's layouts against the GPU's, and registers an ActorModule. It
/// defines the C symbol `anchor`, by which a linker can be made to keep it in a static library.
std::string host_source(const BuiltActors& built, const std::string& anchor);

}  // namespace ringlet::detail

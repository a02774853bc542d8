// Loads actor types from headers while the program runs. The host's compiler gives their CPU code
// and their descriptions. For a GPU, they are registered as `ringlet_add_actors` would have.
//
// Nothing is ever unloaded, since systems and descriptors refer to the code.
#pragma once

#include <ringlet/dynamic.hpp>

namespace ringlet::detail {

// Their headers include ringlet::gpu, which the command cannot do in a build without CUDA.
struct ActorSources;
struct ListedActor;
struct Declarations;

/// Does what `dynamic::load` does, for systems with that backend. The options must be settled.
const dynamic::Library& load_library(const ReloadOptions& source, Backend backend);

/// Compiles for the CPU only, and accepts other versions of types that the process has. Use it
/// where only the descriptors are needed: to check headers, or to describe the types of a reload.
const dynamic::Library& load_any_version(const ReloadOptions& source);

/// The descriptions of all the types that the headers of a loaded library hold or send.
const Declarations& declarations_of(const dynamic::Library& library);

/// The headers and macros of the options, as NVRTC takes them.
ActorSources sources_of(const ReloadOptions& source);

/// Returns the library's type for an actor that NVRTC has listed. Throws CompileError if its layout
/// is not the GPU's.
const ActorType& host_type_of(const ListedActor& actor, const dynamic::Library& library);

}  // namespace ringlet::detail

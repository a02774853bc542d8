// The process-wide registry of actor modules and actor types, which static initialisers fill.
#pragma once

#include <ringlet/detail/reflection/module.hpp>
#include <string>
#include <vector>

namespace ringlet::detail {

/// The modules of the executable and of the libraries loaded so far.
std::vector<ActorModule> registered_modules();

/// Every actor type that the executable and those libraries can spawn or restore.
std::vector<const ActorType*> registered_types();

/// Returns a name that identifies the type in any process of the same program.
std::string portable_name(const ActorType& type);
/// Finds a type by its portable name. Throws InvalidArgument if this process has no such type.
const ActorType& type_named(const std::string& name);

}  // namespace ringlet::detail

#pragma once

#include <ringlet/detail/reflection/module.hpp>
#include <string>
#include <vector>

namespace ringlet::detail {

/// The modules of the executable and of the libraries loaded so far.
std::vector<ActorModule> registered_modules();

/// Every actor type that their code can spawn or restore.
std::vector<const ActorType*> registered_types();

/// Names the type to another process of the same program.
std::string portable_name(const ActorType& type);
/// Throws InvalidArgument if this process has none with that portable name.
const ActorType& type_named(const std::string& name);

}  // namespace ringlet::detail

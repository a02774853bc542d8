// The upgrades that this program's code contains.
//
// An actor may have the same fields as an upgrade's old type, as when only a unit has changed. The
// actors that a program with that upgrade spawns are already of the new kind, so its checkpoints
// list the upgrade as done, and a restore does not apply it to them.
#pragma once

#include <typeinfo>
#include <vector>

#include "support/type_description.hpp"

namespace ringlet::detail {

/// Returns the old type of each upgrade that the program declares for that actor.
std::vector<TypeDescription> declared_upgrades(const std::type_info& actor);

}  // namespace ringlet::detail

// Making NVRTC's errors easier to act on.
#pragma once

#include <string>

#include "generator/sources.hpp"

namespace ringlet::detail {

/// Returns NVRTC's log, or an explanation of it for the mistakes that actors' authors often make.
std::string explain(const std::string& log, const ActorSources& sources);

}  // namespace ringlet::detail

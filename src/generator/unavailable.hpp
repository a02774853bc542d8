// The parts of C++ that a handler cannot have, and what to use instead.
#pragma once

#include <optional>
#include <string>

#include "generator/sources.hpp"

namespace ringlet::detail {

/// If NVRTC failed for want of such a header or name, returns one error line to replace its log.
std::optional<std::string> explain_unavailable(const std::string& log, const ActorSources& sources);

}  // namespace ringlet::detail

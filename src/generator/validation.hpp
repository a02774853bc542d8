// The checks behind `gpu::validate`.
#pragma once

#include <ringlet/gpu/generator.hpp>

#include "generator/listing.hpp"

namespace ringlet::detail {

/// Returns the problems that show in the descriptions alone, without compiling.
std::vector<gpu::Problem> problems_in(const std::vector<gpu::ActorInfo>& actors,
                                      const std::string& unit);

/// Finds the actor among those that NVRTC listed, or returns null. Adds a problem wherever the host
/// and NVRTC disagree about it.
const ListedActor* compare(const gpu::ActorInfo& actor, const std::vector<ListedActor>& listed,
                           std::vector<gpu::Problem>& problems);

}  // namespace ringlet::detail

#pragma once

#include <ringlet/gpu/generator.hpp>

#include "generator/listing.hpp"

namespace ringlet::detail {

/// What can be told from the descriptions alone.
std::vector<gpu::Problem> problems_in(const std::vector<gpu::ActorInfo>& actors,
                                      const std::string& unit);

/// The actor as NVRTC sees it, or null. Adds where the two disagree.
const ListedActor* compare(const gpu::ActorInfo& actor, const std::vector<ListedActor>& listed,
                           std::vector<gpu::Problem>& problems);

}  // namespace ringlet::detail

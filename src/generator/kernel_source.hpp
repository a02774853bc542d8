// Generating the ring kernel's source, which only instantiates the scheduler for a list of actors.
#pragma once

#include <ringlet/detail/reflection/module.hpp>
#include <string>
#include <vector>

#include "generator/sources.hpp"

namespace ringlet::detail {

inline constexpr const char* ring_kernel_name = "ringlet_ring";
inline constexpr const char* clock_kernel_name = "ringlet_clock";

/// Returns the request that compiles the ring kernel for the actors with these C++ names. They get
/// their type numbers in that order.
gpu::CompileRequest kernel_request(const ActorSources& sources,
                                   const std::vector<std::string>& actors,
                                   const std::string& architecture, KernelKind kind,
                                   const std::string& unit = "ringlet");

}  // namespace ringlet::detail

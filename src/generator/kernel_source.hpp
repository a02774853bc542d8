#pragma once

#include <ringlet/detail/reflection/module.hpp>
#include <string>
#include <vector>

#include "generator/sources.hpp"

namespace ringlet::detail {

inline constexpr const char* ring_kernel_name = "ringlet_ring";
inline constexpr const char* clock_kernel_name = "ringlet_clock";

/// The ring kernel for the actors with these C++ names, which get type numbers in that order.
gpu::CompileRequest kernel_request(const ActorSources& sources,
                                   const std::vector<std::string>& actors,
                                   const std::string& architecture, KernelKind kind,
                                   const std::string& unit = "ringlet");

}  // namespace ringlet::detail

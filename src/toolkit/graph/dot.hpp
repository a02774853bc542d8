#pragma once

#include <ringlet/gpu/graph.hpp>

namespace ringlet::detail {

std::string dot_of(std::string_view name, const std::vector<gpu::StepInfo>& steps);

}  // namespace ringlet::detail

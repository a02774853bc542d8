#pragma once

#include <ringlet/gpu/graph.hpp>

namespace ringlet::detail {

/// Returns a graph's steps and dependencies in Graphviz's DOT language.
std::string dot_of(std::string_view name, const std::vector<gpu::StepInfo>& steps);

}  // namespace ringlet::detail

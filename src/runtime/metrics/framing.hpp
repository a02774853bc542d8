// Metrics in the form that travels to another rank.
#pragma once

#include <ringlet/metrics.hpp>
#include <span>
#include <vector>

namespace ringlet::detail {

std::vector<std::byte> bytes_of_metrics(Metrics metrics);
Metrics metrics_in(std::span<const std::byte> bytes);

}  // namespace ringlet::detail

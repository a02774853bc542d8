#include "generator/kernel_source.hpp"

#include <fmt/core.h>

namespace ringlet::detail {
namespace {

constexpr std::string_view kernel_template = R"(#include <ringlet/scheduler.cuh>

{includes}
using RingletProgram = ringlet::detail::Program<{actors}>;

extern "C" __global__ void
__launch_bounds__(ringlet::detail::block_threads, ringlet::detail::blocks_per_sm_bound)
{kernel}(const __grid_constant__ ringlet::detail::Node node,
             const __grid_constant__ ringlet::detail::Lease lease) {{
  ringlet::detail::run_lease<RingletProgram>(node, lease);
}}

extern "C" __global__ void {clock}(ringlet::detail::Word* to, ringlet::detail::u64 nanoseconds) {{
  ringlet::detail::show_clock(to, nanoseconds);
}}
)";

}  // namespace

CompileRequest kernel_request(const ActorSources& sources, const std::vector<std::string>& actors,
                              int architecture) {
  std::string list;
  for (const std::string& actor : actors)
    list += fmt::format("{}\n    ::{}", list.empty() ? "" : ",", actor);
  return {"ringlet_ring.cu",
          fmt::format(kernel_template, fmt::arg("includes", include_lines(sources)),
                      fmt::arg("actors", list), fmt::arg("clock", clock_kernel_name),
                      fmt::arg("kernel", ring_kernel_name)),
          sources.headers, sources.options, architecture};
}

}  // namespace ringlet::detail

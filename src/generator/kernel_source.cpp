#include "generator/kernel_source.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <ringlet/device/common/grid.cuh>

namespace ringlet::detail {
namespace {

constexpr std::string_view scheduler_template = R"(#include <ringlet/device/scheduler/scheduler.cuh>

// One lease: it runs the actors until its time is up.
extern "C" __global__ void
__launch_bounds__(ringlet::detail::block_threads, ringlet::detail::blocks_per_sm_bound)
{kernel}(const __grid_constant__ ringlet::detail::Node node,
             const __grid_constant__ ringlet::detail::Lease lease) {{
  ringlet::detail::run_lease(node, lease);
}}

// Shows the GPU's clock to the host.
extern "C" __global__ void {clock}(ringlet::detail::Word* to, ringlet::detail::u64 nanoseconds) {{
  ringlet::detail::show_clock(to, nanoseconds);
}}

// Works on a bulk send from device memory, in the sender's stream.
extern "C" __global__ void __launch_bounds__(ringlet::detail::ColumnPlan::block_threads)
{columns}(const __grid_constant__ ringlet::detail::ColumnPlan plan, ringlet::detail::u32 pass) {{
  ringlet::detail::ColumnPasses{{plan}}.run(ringlet::detail::ColumnPass{{pass}});
}}

// Gathers or scatters states for a move or a restore.
extern "C" __global__ void {copy}(const __grid_constant__ ringlet::detail::RunCopy copy) {{
  ringlet::detail::copy_runs(copy);
}}

// Takes blocks of the heap for the host, or gives them back.
extern "C" __global__ void {heap}(const __grid_constant__ ringlet::detail::HeapJob job) {{
  const unsigned number = blockIdx.x * blockDim.x + threadIdx.x;
  if (number < job.count) job.run(number);
}}
)";

// What comes before the pragma is the same for every type, and so may be precompiled.
constexpr std::string_view type_preamble = R"(#include <ringlet/actor.hpp>
#include <ringlet/detail/reflection/layout.hpp>
#include <ringlet/detail/dispatch/type_entry.hpp>
#include <ringlet/device/scheduler/type_code.cuh>
#pragma nv_hdrstop
)";

// Makes each RINGLET_ACTOR instantiate the templates whose names describe it; see layout.hpp.
constexpr std::string_view listing_marker = R"(#undef RINGLET_DETAIL_MARKER
#define RINGLET_DETAIL_MARKER(...)                                                     \
  __global__ void ringlet_marker(::ringlet::detail::Declared<__VA_ARGS__>::Key) {      \
    ::ringlet::detail::list_actor<::ringlet::detail::hash_of_path(__FILE__), __LINE__, \
                                  __VA_ARGS__>();                                      \
  }
)";

// Without a variable of the entries' result type, NVRTC 13.0 declares them as returning nothing.
constexpr std::string_view table_preamble = R"(#include <ringlet/device/scheduler/entry_layouts.cuh>
namespace ringlet::detail { using namespace entry_layouts; }
#include <ringlet/device/scheduler/type_table.cuh>
__device__ ringlet::detail::Handled ringlet_unused;
)";

std::string scheduler_source() {
  return fmt::format(scheduler_template, fmt::arg("kernel", ring_kernel_name),
                     fmt::arg("clock", clock_kernel_name), fmt::arg("columns", column_kernel_name),
                     fmt::arg("copy", copy_kernel_name), fmt::arg("heap", heap_kernel_name));
}

/// A type's symbol depends only on its name, so its code can be cached whatever its number.
std::string symbol_of(const std::string& actor) {
  return fmt::format("ringlet_type_{:016x}", XXH3_64bits(actor.data(), actor.size()));
}

std::string types_source(const ActorSources& sources, const std::vector<std::string>& actors) {
  std::string source = fmt::format("{}\n{}\n", type_preamble, include_lines_for_nvrtc(sources));
  for (const std::string& actor : actors)
    source += fmt::format("RINGLET_DETAIL_DEFINE_TYPE({},\n    ::{})\n", symbol_of(actor), actor);
  return source;
}

std::string table_source(const std::vector<std::string>& actors) {
  std::string source =
      "// A message finds its handler by its actor's place in this table.\n"
      "__constant__ ringlet::detail::TypeCode ringlet_types[] = {\n";
  for (const std::string& actor : actors)
    source += fmt::format("    RINGLET_DETAIL_TYPE_CODE({}),\n", symbol_of(actor));
  return source + (actors.empty() ? "    {}};\n" : "};\n");
}

std::string defines_for(const KernelTarget& target) {
  return fmt::format(
      "{}{}{}", target.kind == KernelKind::lone ? "#define RINGLET_DETAIL_LONE\n" : "",
      target.threads == small_block_threads ? "#define RINGLET_DETAIL_SMALL_BLOCKS\n" : "",
      target.debug ? "#define RINGLET_DETAIL_DEBUG\n" : "");
}

gpu::CompileRequest part_request(ActorSources sources, std::string name, const std::string& source,
                                 const KernelTarget& target) {
  // Code that is linked into the kernel must keep to the registers that its launch bounds allow.
  constexpr u32 registers_per_sm = 64 * 1024;
  const auto limits_registers = [](const std::string& option) {
    return !option.starts_with("-D") && option.find("maxrregcount") != std::string::npos;
  };
  std::erase_if(sources.options, limits_registers);
  sources.options.emplace_back("--relocatable-device-code=true");
  sources.options.push_back(
      fmt::format("--maxrregcount={}", registers_per_sm / blocks_per_sm_bound / target.threads));
  return request_for(sources, std::move(name),
                     "#define RINGLET_DETAIL_APART\n" + defines_for(target) + source,
                     target.architecture);
}

}  // namespace

u32 usual_block_threads(const std::string& architecture) {
  constexpr std::string_view small[] = {"sm_75", "sm_86", "sm_88", "sm_89", "sm_12"};
  const auto matches = [&](std::string_view start) { return architecture.starts_with(start); };
  return std::ranges::any_of(small, matches) ? small_block_threads : large_block_threads;
}

gpu::CompileRequest scheduler_request(const KernelTarget& target) {
  return part_request({}, "ringlet_scheduler.cu", scheduler_source(), target);
}

gpu::CompileRequest types_request(const ActorSources& sources,
                                  const std::vector<std::string>& actors,
                                  const KernelTarget& target) {
  // Only the scheduler differs for debugging.
  return part_request(sources, "ringlet_actors.cu", types_source(sources, actors),
                      {target.architecture, target.kind, target.threads});
}

gpu::CompileRequest listing_request(const ActorSources& sources, const KernelTarget& target) {
  return part_request(
      sources, "ringlet_listing.cu",
      fmt::format("{}{}{}", type_preamble, listing_marker, include_lines_for_nvrtc(sources)),
      {target.architecture, target.kind, target.threads});
}

gpu::CompileRequest table_request(const std::vector<std::string>& actors,
                                  const KernelTarget& target) {
  std::string source{table_preamble};
  for (const std::string& actor : actors)
    source += fmt::format("RINGLET_DETAIL_DECLARE_TYPE({})\n", symbol_of(actor));
  return part_request({}, "ringlet_table.cu", source + table_source(actors),
                      {target.architecture, KernelKind::lone, target.threads});
}

gpu::CompileRequest kernel_request(const ActorSources& sources,
                                   const std::vector<std::string>& actors,
                                   const KernelTarget& target, const std::string& unit) {
  gpu::CompileRequest request = request_for(
      sources, unit + ".cu",
      fmt::format("// The ring kernel of the unit {}, generated by Ringlet.\n{}{}\n{}\n{}", unit,
                  defines_for(target), types_source(sources, actors), table_source(actors),
                  scheduler_source()),
      target.architecture);
  request.entry_points = {ring_kernel_name};
  return request;
}

}  // namespace ringlet::detail

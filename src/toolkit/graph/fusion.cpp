// Fusing an ElementwiseChain: generating one kernel that applies all its stages to each element.
#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <ringlet/gpu/fusion.hpp>

#include "support/overlap.hpp"
#include "support/source_text.hpp"
#include "support/type_name.hpp"

namespace ringlet::detail {
namespace {

constexpr unsigned fused_block_threads = 256;
/// With this many loads in flight for each thread, the kernel keeps up with memory.
constexpr unsigned fused_thread_elements = 4;
constexpr std::size_t fused_block_elements =
    std::size_t{fused_block_threads} * fused_thread_elements;
constexpr std::size_t max_stages = 1024;
constexpr const char* fused_kernel_name = "ringlet_fused";

// Each piece of the user's text gets a #line of its own, so that an error in it names the piece.
constexpr std::string_view fused_template = R"(#line 1 "prelude"
{prelude}

#line 1 "fused.cu"
using RingletInput = {input};
using RingletOutput = {output};
static_assert(sizeof(RingletInput) == {input_size} && sizeof(RingletOutput) == {output_size},
              "an element has another size on the host");

extern "C" __global__ void __launch_bounds__({threads})
{kernel}(const RingletInput* ringlet_input, RingletOutput* ringlet_output, size_t ringlet_count
{parameters}) {{
  const auto ringlet_chain = [&](const size_t i, const RingletInput& ringlet_0) {{
{stages}#line 12 "fused.cu"
    return static_cast<RingletOutput>(ringlet_{last});
  }};
  const size_t ringlet_first = blockIdx.x * size_t{{{threads} * {each}}} + threadIdx.x;
  RingletInput ringlet_loaded[{each}];
#pragma unroll
  for (int ringlet_n = 0; ringlet_n < {each}; ++ringlet_n) {{
    const size_t i = ringlet_first + ringlet_n * {threads};
    if (i < ringlet_count) ringlet_loaded[ringlet_n] = ringlet_input[i];
  }}
#pragma unroll
  for (int ringlet_n = 0; ringlet_n < {each}; ++ringlet_n) {{
    const size_t i = ringlet_first + ringlet_n * {threads};
    if (i < ringlet_count) ringlet_output[i] = ringlet_chain(i, ringlet_loaded[ringlet_n]);
  }}
}}
)";

constexpr std::string_view stage_template =
    R"(    const auto ringlet_{0} = [&]([[maybe_unused]] const auto x) {{ return (
#line 1 "stage {0}"
{2}
    ); }}(ringlet_{1});
)";

}  // namespace

gpu::CompileRequest fused_request(const gpu::ElementwiseChain& chain, ElementType input,
                                  ElementType output) {
  if (chain.stages.empty() || chain.stages.size() > max_stages) {
    throw InvalidArgument{fmt::format("a chain has {} stages, but must have from 1 to {}",
                                      chain.stages.size(), max_stages)};
  }
  std::string stages;
  for (std::size_t i = 0; i < chain.stages.size(); ++i) {
    stages += fmt::format(stage_template, i + 1, i, chain.stages[i]);
  }
  std::string parameters;
  for (std::size_t i = 0; i < chain.parameters.size(); ++i) {
    parameters += fmt::format("#line 1 \"parameter {}\"\n, {}\n", i + 1, chain.parameters[i]);
  }

  gpu::CompileRequest request{
      fmt::format(
          fused_template, fmt::arg("prelude", without_byte_order_mark(chain.prelude)),
          fmt::arg("kernel", fused_kernel_name), fmt::arg("input", demangle(input.identity.name())),
          fmt::arg("input_size", input.size), fmt::arg("output", demangle(output.identity.name())),
          fmt::arg("output_size", output.size), fmt::arg("parameters", parameters),
          fmt::arg("stages", stages), fmt::arg("last", chain.stages.size()),
          fmt::arg("threads", fused_block_threads), fmt::arg("each", fused_thread_elements)),
      {fused_kernel_name},
      chain.options,
      "fused.cu"};
  // A fused multiply-add across two stages would round once, where separate kernels round twice.
  std::vector<std::string>& options = request.options.nvrtc_options;
  const auto sets_contraction = [](const std::string& option) { return option.find("-fmad") < 2; };
  if (!chain.options.fast_math && std::none_of(options.begin(), options.end(), sets_contraction)) {
    options.emplace_back("--fmad=false");
  }
  return request;
}

gpu::Kernel fused_kernel(gpu::Compiler& compiler, gpu::CompileRequest request,
                         const gpu::Device& device) {
  if (request.options.architecture.empty()) request.options.architecture = device.architecture();
  return {compiler.compile(request), fused_kernel_name, device};
}

gpu::Shape fused_shape(std::span<const std::byte> input, std::size_t input_count,
                       std::span<const std::byte> output, std::size_t output_count) {
  if (input_count != output_count) {
    throw InvalidArgument{
        fmt::format("the input has {} elements, and the output {}", input_count, output_count)};
  }
  if (overlap(input, output) && (input.data() != output.data() || input.size() != output.size())) {
    throw InvalidArgument{"the input and the output overlap, and are not the same memory"};
  }
  // Too many blocks are refused by the launcher.
  const std::size_t blocks = (input_count + fused_block_elements - 1) / fused_block_elements;
  return {{static_cast<unsigned>(
              std::clamp<std::size_t>(blocks, 1, std::numeric_limits<unsigned>::max()))},
          {fused_block_threads}};
}

}  // namespace ringlet::detail

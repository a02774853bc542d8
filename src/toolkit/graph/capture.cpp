// Making a graph by capturing a stream.
#include <map>

#include "toolkit/graph/graph_state.hpp"

namespace ringlet {
namespace detail {
namespace {

CUstreamCaptureMode driver_mode(gpu::CaptureMode mode) {
  switch (mode) {
    case gpu::CaptureMode::global:
      return CU_STREAM_CAPTURE_MODE_GLOBAL;
    case gpu::CaptureMode::this_thread:
      return CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
    default:
      return CU_STREAM_CAPTURE_MODE_RELAXED;
  }
}

std::string name_of_kernel_in(CUgraphNode node) {
  CUDA_KERNEL_NODE_PARAMS kernel{};
  const bool known = cuda::driver().cuGraphKernelNodeGetParams(node, &kernel) == CUDA_SUCCESS;
  return known && kernel.func != nullptr ? cuda::name_of(kernel.func) : "kernel";
}

gpu::StepInfo describe_node(CUgraphNode node, gpu::Step step) {
  CUgraphNodeType type{};
  cuda::check(cuda::driver().cuGraphNodeGetType(node, &type), "reading a graph");
  switch (type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
      return {step, gpu::StepKind::kernel, name_of_kernel_in(node), {}};
    case CU_GRAPH_NODE_TYPE_MEMCPY:
      return {step, gpu::StepKind::copy, "copy", {}};
    case CU_GRAPH_NODE_TYPE_MEMSET:
      return {step, gpu::StepKind::fill, "fill", {}};
    case CU_GRAPH_NODE_TYPE_HOST:
      return {step, gpu::StepKind::call, "call", {}};
    default:
      return {step, gpu::StepKind::other, "other", {}};
  }
}

void list_steps(GraphState& state) {
  const cuda::Driver& api = cuda::driver();
  CUgraph graph = state.definition.graph->handle();
  std::map<CUgraphNode, gpu::Step> step_of;
  for (CUgraphNode node : state.definition.graph->nodes()) {
    const gpu::Step step = step_of[node] = {static_cast<std::uint32_t>(state.steps.size())};
    state.steps.push_back(describe_node(node, step));
    state.definition.nodes.push_back({node, state.steps.back().kind});
  }

  std::size_t count = 0;
  cuda::check(api.cuGraphGetEdges(graph, nullptr, nullptr, nullptr, &count), "reading a graph");
  if (count == 0) return;
  std::vector<CUgraphNode> from(count);
  std::vector<CUgraphNode> to(count);
  std::vector<CUgraphEdgeData> details(count);
  cuda::check(api.cuGraphGetEdges(graph, from.data(), to.data(), details.data(), &count),
              "reading a graph");
  for (std::size_t i = 0; i < count; ++i) {
    state.steps[step_of.at(to[i]).index].after.push_back(step_of.at(from[i]));
  }
}

}  // namespace
}  // namespace detail

gpu::Graph gpu::Graph::capture(std::string name, const std::function<void(StreamRef)>& record,
                               const CaptureOptions& options) {
  namespace cuda = detail::cuda;
  const cuda::ContextRef& context = detail::context_of(options.device);
  std::optional<Stream> own;
  if (!options.stream) own.emplace(options.device);
  CUstream stream = own ? own->handle() : options.stream->handle();
  if (stream == nullptr || stream == CU_STREAM_LEGACY) {
    throw InvalidArgument{"the default stream cannot be captured"};
  }

  // Not a Scope, which would lift the capture mode's checks for this thread.
  const cuda::Context::Current current{*context};
  detail::KernelCollector collector;
  cuda::check(cuda::driver().cuStreamBeginCapture(stream, detail::driver_mode(options.mode)),
              "beginning a capture");
  std::exception_ptr thrown;
  try {
    record(stream);
  } catch (...) {
    thrown = std::current_exception();
  }
  CUgraph captured = nullptr;
  const CUresult ended = cuda::driver().cuStreamEndCapture(stream, &captured);
  auto graph = std::make_unique<cuda::Graph>(context, captured);
  if (thrown) std::rethrow_exception(thrown);
  cuda::check(ended, "ending a capture");

  auto state =
      std::make_shared<detail::GraphState>(std::move(name), options.device, std::move(graph));
  state->captured = true;
  state->definition.captured_kernels = std::move(collector.kernels);
  detail::list_steps(*state);
  return Graph{std::move(state)};
}

}  // namespace ringlet

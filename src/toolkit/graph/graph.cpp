// Building a graph step by step.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "support/overlap.hpp"
#include "toolkit/graph/dot.hpp"
#include "toolkit/graph/graph_state.hpp"
#include "toolkit/graph/host_call.hpp"

namespace ringlet {
namespace detail {
namespace {

using Dependencies = std::span<const CUgraphNode>;

/// `create(node, graph, dependencies)` makes the driver's node.
template <class Create>
gpu::Step add_step(GraphState& graph, GraphDefinition::Node node, const std::string& default_name,
                   const gpu::StepOptions& options, Create create) {
  const std::lock_guard lock{graph.mutex};
  if (graph.captured) {
    throw InvalidArgument{
        fmt::format("the graph '{}' was captured, and takes no more steps", graph.name)};
  }
  Ordering::Plan plan = graph.ordering.plan(options);
  std::vector<CUgraphNode> after;
  after.reserve(plan.after.size());
  for (const gpu::Step step : plan.after)
    after.push_back(graph.definition.nodes[step.index].handle);

  const cuda::Context::Scope scope{*context_of(graph.device)};
  const std::string& name = options.name.empty() ? default_name : options.name;
  cuda::check(create(&node.handle, graph.definition.graph->handle(), Dependencies{after}),
              fmt::format("adding '{}' to a graph", name));
  const gpu::Step step{static_cast<std::uint32_t>(graph.steps.size())};
  graph.steps.push_back({step, node.kind, name, plan.after});
  graph.definition.nodes.push_back(std::move(node));
  graph.ordering.add(std::move(plan));
  return step;
}

/// Adds an empty node, which stands for a copy or a fill of zero bytes. The driver has neither.
CUresult add_nothing(CUgraphNode* node, CUgraph graph, Dependencies after) {
  return cuda::driver().cuGraphAddEmptyNode(node, graph, after.data(), after.size());
}

/// Returns the widest memset unit (4, 2 or 1 bytes) of which the value is a repetition, or zero.
unsigned fill_unit(std::span<std::byte> to, std::span<const std::byte> value) {
  for (const unsigned unit : {4U, 2U, 1U}) {
    if (value.size() % unit == 0 && cuda::device_address(to.data()) % unit == 0 &&
        std::equal(value.begin() + unit, value.end(), value.begin())) {
      return unit;
    }
  }
  return 0;
}

}  // namespace
}  // namespace detail

namespace gpu {

using detail::Dependencies;
using detail::cuda::driver;

Graph::Graph(std::string name, const Device& device)
    : state_(std::make_shared<detail::GraphState>(
          std::move(name), device,
          std::make_unique<detail::cuda::Graph>(detail::context_of(device)))) {}

Graph Graph::chain(std::string name, const std::vector<Launch>& launches) {
  if (launches.empty()) throw InvalidArgument{"a chain needs at least one launch"};
  Graph graph{std::move(name), detail::GpuAccess::state(launches.front())->kernel->device};
  for (const Launch& launch : launches) graph.add(launch);
  return graph;
}

Step Graph::add(const Launch& launch, const StepOptions& options) {
  const detail::LaunchState& bound = *detail::GpuAccess::state(launch);
  const detail::KernelNode kernel{bound, device()};
  return detail::add_step(*state_, {nullptr, StepKind::kernel, bound.kernel}, bound.kernel->name,
                          options, [&](CUgraphNode* node, CUgraph graph, Dependencies after) {
                            const CUresult result = driver().cuGraphAddKernelNode(
                                node, graph, after.data(), after.size(), kernel.parameters());
                            if (result == CUDA_SUCCESS) kernel.set_cooperation_of(*node);
                            return result;
                          });
}

Step Graph::add_copy(std::span<std::byte> to, std::span<const std::byte> from,
                     StepOptions options) {
  if (to.size() != from.size()) {
    throw InvalidArgument{
        fmt::format("a copy of {} bytes has {} to go to", from.size(), to.size())};
  }
  if (detail::overlap(to, from)) throw InvalidArgument{"the two sides of a copy overlap"};
  options.reads.emplace_back(from);
  options.writes.emplace_back(to);
  CUDA_MEMCPY3D copy{};
  copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
  copy.srcDevice = detail::cuda::device_address(from.data());
  copy.dstDevice = detail::cuda::device_address(to.data());
  copy.WidthInBytes = to.size();
  copy.Height = copy.Depth = 1;
  return detail::add_step(
      *state_, {nullptr, StepKind::copy}, fmt::format("copy {} bytes", to.size()), options,
      [&](CUgraphNode* node, CUgraph graph, Dependencies after) {
        if (to.empty()) return detail::add_nothing(node, graph, after);
        return driver().cuGraphAddMemcpyNode(node, graph, after.data(), after.size(), &copy,
                                             detail::context_of(device())->handle());
      });
}

Step Graph::add_fill(std::span<std::byte> to, std::span<const std::byte> value,
                     StepOptions options) {
  const unsigned unit = detail::fill_unit(to, value);
  if (unit == 0) {
    throw InvalidArgument{fmt::format(
        "a fill's value of {} bytes must repeat its first 1, 2 or 4; use a kernel for this one",
        value.size())};
  }
  const auto& context = detail::context_of(device());
  if (const auto problem = to.empty() ? std::nullopt : context->why_unreachable(to)) {
    throw InvalidArgument{"a fill cannot be added: " + *problem};
  }
  options.writes.emplace_back(to);
  CUDA_MEMSET_NODE_PARAMS fill{
      detail::cuda::device_address(to.data()), 0, 0, unit, to.size() / unit, 1};
  std::memcpy(&fill.value, value.data(), unit);
  return detail::add_step(*state_, {nullptr, StepKind::fill},
                          fmt::format("fill {} bytes", to.size()), options,
                          [&](CUgraphNode* node, CUgraph graph, Dependencies after) {
                            if (to.empty()) return detail::add_nothing(node, graph, after);
                            return driver().cuGraphAddMemsetNode(
                                node, graph, after.data(), after.size(), &fill, context->handle());
                          });
}

Step Graph::call(std::function<void()> function, const StepOptions& options) {
  if (!function) throw InvalidArgument{"the function to call is empty"};
  return detail::add_step(*state_, {nullptr, StepKind::call}, "call", options,
                          [&](CUgraphNode* node, CUgraph graph, Dependencies after) {
                            const auto call = detail::give_to_graph(graph, std::move(function));
                            return driver().cuGraphAddHostNode(node, graph, after.data(),
                                                               after.size(), &call);
                          });
}

const std::string& Graph::name() const { return state_->name; }

const Device& Graph::device() const { return state_->device; }

std::vector<StepInfo> Graph::steps() const {
  const std::lock_guard lock{state_->mutex};
  return state_->steps;
}

std::string Graph::to_dot() const { return detail::dot_of(name(), steps()); }

}  // namespace gpu
}  // namespace ringlet

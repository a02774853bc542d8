// Instantiating, launching and updating graphs.
#include <fmt/format.h>

#include <ctime>

#include "toolkit/graph/graph_state.hpp"

namespace ringlet {
namespace detail {
namespace {

/// A clock that is accurate to a few milliseconds, and cheap enough to read at every launch.
std::chrono::nanoseconds coarse_now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds{now.tv_sec} + std::chrono::nanoseconds{now.tv_nsec};
}

GraphDefinition copy_of(GraphState& graph, const gpu::Device& device) {
  if (graph.device != device) {
    throw InvalidArgument{fmt::format("the graph '{}' is for another GPU", graph.name)};
  }
  const std::lock_guard lock{graph.mutex};
  return graph.definition.clone(context_of(device));
}

void add_counts(gpu::GraphStatistics& sum, const gpu::GraphStatistics& more) {
  sum.launches += more.launches;
  sum.timed_runs += more.timed_runs;
  sum.gpu_time += more.gpu_time;
  sum.updates_in_place += more.updates_in_place;
  sum.instantiations += more.instantiations;
  sum.resident_instances += more.resident_instances;
}

}  // namespace

GraphDefinition GraphDefinition::clone(const cuda::ContextRef& context) const {
  const cuda::Context::Scope scope{*context};
  GraphDefinition copy = *this;
  CUgraph cloned = nullptr;
  const CUresult result = cuda::driver().cuGraphClone(&cloned, graph->handle());
  copy.shared = result == CUDA_ERROR_NOT_SUPPORTED;
  if (copy.shared) return copy;
  cuda::check(result, "copying a graph");
  copy.graph = std::make_shared<cuda::Graph>(context, cloned);
  for (Node& node : copy.nodes) {
    cuda::check(cuda::driver().cuGraphNodeFindInClone(&node.handle, node.handle, cloned),
                "copying a graph");
  }
  return copy;
}

InstanceState::InstanceState(GraphState& graph)
    : device(graph.device), instances_(graph.instances), definition_(copy_of(graph, device)) {
  executable();
  const std::lock_guard lock{instances_->mutex};
  instances_->instances.push_back(this);
}

InstanceState::~InstanceState() {
  const std::lock_guard lock{instances_->mutex};
  std::erase(instances_->instances, this);
  add_counts(instances_->destroyed_totals, counts_);
}

CUgraphExec InstanceState::executable() {
  if (!executable_) {
    executable_ = std::make_unique<cuda::GraphExec>(context_of(device), *definition_.graph);
    knows_nodes_ = true;
    ++counts_.instantiations;
  }
  used_at_ = coarse_now();
  return executable_->handle();
}

void InstanceState::enqueue(CUstream stream) {
  const std::lock_guard lock{mutex_};
  const cuda::Context::Current current{*context_of(device)};
  cuda::check(cuda::driver().cuGraphLaunch(executable(), stream), "launching a graph");
  ++counts_.launches;
}

Duration InstanceState::run(CUstream stream) {
  const cuda::Event began{context_of(device), cuda::EventUse::timing};
  const cuda::Event ended{context_of(device), cuda::EventUse::timing};
  std::unique_lock lock{mutex_};
  executable();
  lock.unlock();

  began.record(stream);
  enqueue(stream);
  ended.record(stream);
  ended.synchronize();
  const Duration taken = ended.since(began);
  lock.lock();
  ++counts_.timed_runs;
  counts_.gpu_time += taken;
  return taken;
}

gpu::Update InstanceState::update(gpu::Step step, const LaunchState& launch) {
  const KernelNode kernel{launch, device};
  const cuda::Driver& api = cuda::driver();
  const std::lock_guard lock{mutex_};
  if (step.index >= definition_.nodes.size() ||
      definition_.nodes[step.index].kind != gpu::StepKind::kernel) {
    throw InvalidArgument{fmt::format("step {} of this graph's {} is no kernel", step.index,
                                      definition_.nodes.size())};
  }
  if (definition_.shared) {
    throw InvalidArgument{
        "this graph allocates memory or has conditional nodes, so one step cannot be updated; "
        "capture it again and update from that"};
  }
  const cuda::Context::Scope scope{*context_of(device)};
  GraphDefinition::Node& node = definition_.nodes[step.index];
  const bool alike = kernel.is_as_cooperative_as(node.handle);
  // The driver checks a cooperative node's grid whenever its flag or its parameters change. So
  // clear the flag before the parameters are set, and set it after.
  if (!launch.shape.cooperative) kernel.set_cooperation_of(node.handle);
  cuda::check(api.cuGraphKernelNodeSetParams(node.handle, kernel.parameters()),
              "updating a graph's kernel");
  if (launch.shape.cooperative) kernel.set_cooperation_of(node.handle);
  const KernelRef replaced = std::exchange(node.kernel, launch.kernel);

  if (!executable_ || !alike) return conclude(false);
  if (!knows_nodes_) return conclude(update_whole());
  return conclude(api.cuGraphExecKernelNodeSetParams(executable_->handle(), node.handle,
                                                     kernel.parameters()) == CUDA_SUCCESS);
}

gpu::Update InstanceState::update(GraphState& graph) {
  GraphDefinition other = copy_of(graph, device);
  const std::lock_guard lock{mutex_};
  const cuda::Context::Scope scope{*context_of(device)};
  std::swap(definition_, other);
  knows_nodes_ = false;
  return conclude(executable_ && update_whole());
}

bool InstanceState::update_whole() {
  CUgraphExecUpdateResultInfo why_not{};
  return cuda::driver().cuGraphExecUpdate(executable_->handle(), definition_.graph->handle(),
                                          &why_not) == CUDA_SUCCESS;
}

gpu::Update InstanceState::conclude(bool in_place) {
  if (in_place) {
    ++counts_.updates_in_place;
  } else {
    executable_.reset();
  }
  executable();
  return in_place ? gpu::Update::in_place : gpu::Update::reinstantiated;
}

// This is safe during a launch: the driver keeps what that needs until it has finished.
bool InstanceState::release_if_unused(Duration unused_for) {
  const std::lock_guard lock{mutex_};
  if (!executable_ || coarse_now() - used_at_ < unused_for) return false;
  executable_.reset();
  return true;
}

gpu::GraphStatistics InstanceState::statistics() const {
  const std::lock_guard lock{mutex_};
  gpu::GraphStatistics statistics = counts_;
  statistics.resident_instances = executable_ ? 1 : 0;
  return statistics;
}

}  // namespace detail

namespace gpu {

Completion GraphInstance::launch(StreamRef stream) {
  detail::DeviceState& owner = detail::state_of(device());
  detail::PooledEventHandle event = owner.acquire_event();
  enqueue(stream);
  return detail::complete(std::move(event), stream);
}

void GraphInstance::enqueue(StreamRef stream) { state_->enqueue(stream.handle()); }

Duration GraphInstance::run(StreamRef stream) { return state_->run(stream.handle()); }

Update GraphInstance::update(Step step, const Launch& launch) {
  return state_->update(step, *detail::GpuAccess::state(launch));
}

Update GraphInstance::update(const Graph& graph) {
  return state_->update(*detail::GpuAccess::state(graph));
}

const Device& GraphInstance::device() const { return state_->device; }

GraphStatistics GraphInstance::statistics() const { return state_->statistics(); }

GraphInstance Graph::instantiate() const {
  return detail::GpuAccess::make<GraphInstance>(std::make_shared<detail::InstanceState>(*state_));
}

std::size_t Graph::release_unused(Duration unused_for) const {
  detail::InstanceList& instances = *state_->instances;
  const std::lock_guard lock{instances.mutex};
  std::size_t released = 0;
  for (auto* instance : instances.instances)
    released += instance->release_if_unused(unused_for) ? 1U : 0U;
  return released;
}

GraphStatistics Graph::statistics() const {
  detail::InstanceList& instances = *state_->instances;
  const std::lock_guard lock{instances.mutex};
  GraphStatistics sum = instances.destroyed_totals;
  for (const auto* instance : instances.instances) detail::add_counts(sum, instance->statistics());
  return sum;
}

}  // namespace gpu
}  // namespace ringlet

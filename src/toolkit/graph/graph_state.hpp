// What is behind a `gpu::Graph` and a `gpu::GraphInstance`.
#pragma once

#include <atomic>
#include <mutex>
#include <ringlet/gpu/graph.hpp>

#include "toolkit/graph/ordering.hpp"
#include "toolkit/launcher/kernel_state.hpp"

namespace ringlet::detail {

/// A driver graph, with the kernels that must stay loaded for it.
struct GraphDefinition {
  struct Node {
    CUgraphNode handle;
    gpu::StepKind kind;
    KernelRef kernel{};  ///< Null if the step is not a kernel, or was captured.
  };

  std::vector<KernelRef> captured_kernels;
  std::vector<Node> nodes;  ///< By step.
  std::shared_ptr<cuda::Graph> graph;
  bool shared = false;

  /// Copies the graph. One that allocates memory or has conditional nodes cannot be copied, and is
  /// shared instead. The driver allows such a graph only one instance at a time.
  GraphDefinition clone(const cuda::ContextRef& context) const;
};

/// A graph's list of its instances, which may outlive it. Take its lock before an instance's.
struct InstanceList {
  std::mutex mutex;
  std::vector<InstanceState*> instances;
  /// The totals of the instances that have been destroyed.
  gpu::GraphStatistics destroyed_totals;
};

class GraphState {
 public:
  GraphState(std::string graph_name, gpu::Device on, std::unique_ptr<cuda::Graph> graph)
      : name(std::move(graph_name)), device(std::move(on)), definition{{}, {}, std::move(graph)} {}

  const std::string name;
  const gpu::Device device;
  const std::shared_ptr<InstanceList> instances = std::make_shared<InstanceList>();

  std::mutex mutex;  ///< Guards the members below.
  GraphDefinition definition;
  std::vector<gpu::StepInfo> steps;
  Ordering ordering;
  bool captured = false;
};

/// An executable graph. It keeps a definition of its own with its updates applied, so that it can
/// be instantiated again.
class InstanceState {
 public:
  explicit InstanceState(GraphState& graph);
  ~InstanceState();
  InstanceState(const InstanceState&) = delete;
  InstanceState& operator=(const InstanceState&) = delete;

  const gpu::Device device;

  void enqueue(CUstream stream);
  Duration run(CUstream stream);
  gpu::Update update(gpu::Step step, const LaunchState& launch);
  gpu::Update update(GraphState& graph);
  bool release_if_unused(Duration unused_for);
  gpu::GraphStatistics statistics() const;

 private:
  // Call these with `mutex_` held.
  CUgraphExec executable();
  bool update_whole();
  gpu::Update conclude(bool in_place);

  const std::shared_ptr<InstanceList> instances_;
  mutable std::mutex mutex_;
  GraphDefinition definition_;
  std::unique_ptr<cuda::GraphExec> executable_;
  bool knows_nodes_ = false;  ///< Whether `executable_` was instantiated from this very definition.
  std::chrono::nanoseconds used_at_{};
  gpu::GraphStatistics counts_;
};

/// Builds a kernel node's parameters, which point into this object and into the launch.
class KernelNode {
 public:
  /// Throws InvalidArgument if the kernel is loaded on another GPU.
  KernelNode(const LaunchState& launch, const gpu::Device& device);
  KernelNode(const KernelNode&) = delete;
  KernelNode& operator=(const KernelNode&) = delete;

  const CUDA_KERNEL_NODE_PARAMS* parameters() const { return &parameters_; }
  bool is_as_cooperative_as(CUgraphNode node) const;
  void set_cooperation_of(CUgraphNode node) const;

 private:
  std::vector<const std::byte*> values_;
  CUDA_KERNEL_NODE_PARAMS parameters_{};
  bool cooperative_;
};

}  // namespace ringlet::detail

#pragma once

#include <atomic>
#include <mutex>
#include <ringlet/gpu/graph.hpp>

#include "toolkit/graph/ordering.hpp"
#include "toolkit/launcher/kernel_state.hpp"

namespace ringlet::detail {

/// A graph of the driver's, and the kernels that it needs loaded.
struct Blueprint {
  struct Node {
    CUgraphNode handle;
    gpu::StepKind kind;
    KernelRef kernel{};  ///< Null if it is none, or was captured.
  };

  std::vector<KernelRef> captured_kernels;
  std::vector<Node> nodes;  ///< By step.
  std::shared_ptr<cuda::Graph> graph;
  bool shared = false;

  /// A graph that allocates memory or has conditional nodes cannot be copied, and is shared. The
  /// driver allows it only one instance at a time.
  Blueprint clone(const cuda::ContextRef& context) const;
};

/// What a graph knows of its instances, which may outlive it. Its lock comes before theirs.
struct Family {
  std::mutex mutex;
  std::vector<InstanceState*> instances;
  gpu::GraphStatistics departed;
};

class GraphState {
 public:
  GraphState(std::string graph_name, gpu::Device on, std::unique_ptr<cuda::Graph> graph)
      : name(std::move(graph_name)), device(std::move(on)), blueprint{{}, {}, std::move(graph)} {}

  const std::string name;
  const gpu::Device device;
  const std::shared_ptr<Family> family = std::make_shared<Family>();

  std::mutex mutex;  ///< For the rest.
  Blueprint blueprint;
  std::vector<gpu::StepInfo> steps;
  Ordering ordering;
  bool captured = false;
};

/// It has a blueprint of its own, with its updates, so that it can be instantiated again.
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
  // Under the lock.
  CUgraphExec executable();
  bool update_whole();
  gpu::Update conclude(bool in_place);

  const std::shared_ptr<Family> family_;
  mutable std::mutex mutex_;
  Blueprint blueprint_;
  std::unique_ptr<cuda::GraphExec> executable_;
  bool knows_nodes_ = false;  ///< Whether it was made from this very blueprint.
  std::chrono::nanoseconds used_at_{};
  gpu::GraphStatistics counts_;
};

/// A kernel node's parameters, which refer to this and to the launch.
class KernelNode {
 public:
  /// Throws InvalidArgument if the kernel is another GPU's.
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

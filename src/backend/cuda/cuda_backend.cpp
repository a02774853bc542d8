// The CUDA backend. Each lease is one cooperative launch of the ring kernel, in the device's
// primary context. Leases have one stream and copies another, so that a copy never waits for a
// lease.
#include <fmt/format.h>

#include <array>
#include <atomic>
#include <mutex>
#include <ringlet/device/common/block_memory.cuh>
#include <ringlet/error.hpp>

#include "backend/backend.hpp"
#include "backend/cuda/gpu_size.hpp"
#include "backend/cuda/growing_memory.hpp"
#include "backend/cuda/node_clock.hpp"
#include "backend/cuda/program.hpp"
#include "backend/cuda/revision.hpp"
#include "backend/cuda/worker_snapshots.hpp"
#include "backend/modules.hpp"
#include "backend/transfer.hpp"
#include "generator/kernel_source.hpp"
#include "support/log.hpp"
#include "support/type_name.hpp"
#include "toolkit/cuda/nvtx.hpp"
#include "toolkit/launcher/cooperative.hpp"
#include "toolkit/launcher/kernel_state.hpp"

namespace ringlet::detail {
namespace {

gpu::Device usable_device(int ordinal) {
  gpu::Device device{ordinal};
  const cuda::ContextRef& context = context_of(device);
  if (context->architecture() < cuda::oldest_architecture) {
    throw BackendUnavailable{fmt::format("{} is sm_{}, and Ringlet needs sm_{} or later",
                                         context->name(), context->architecture(),
                                         cuda::oldest_architecture)};
  }
  if (context->attribute(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH) == 0 ||
      context->attribute(CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING) == 0) {
    throw BackendUnavailable{
        fmt::format("{} lacks cooperative launches or unified addressing", context->name())};
  }
  return device;
}

Needs needs_of_all(const Program& program) {
  Needs needs;
  for (const auto& actor : program.actors) needs = needs | actor.needs;
  return needs;
}

constinit std::optional<GpuSize> imposed_size;

GpuSize size_of(const gpu::Device& device) {
  const GpuSize own{device.limits().multiprocessors,
                    static_cast<std::size_t>(context_of(device)->attribute(
                        CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR))};
  const GpuSize most = imposed_size.value_or(own);
  return {std::min(own.multiprocessors, most.multiprocessors),
          std::min(own.shared_bytes, most.shared_bytes)};
}

GridRequest grid_for(const NodeRole& role, const gpu::Device& device, const Needs& needs,
                     u32 threads, u32 shared_bytes) {
  // A Spread numbers the dedicated blocks as it does the shards, so there must be as many shards.
  const u32 fewest_shards = needs.dedicated_blocks ? max_dedicated_blocks : 1;
  return {
      .share = role.gpu_share * size_of(device).multiprocessors / device.limits().multiprocessors,
      .min_blocks =
          min_blocks - 1 + fewest_shards + (role.linked ? link_blocks_for(fewest_shards) : 0),
      .max_blocks = max_blocks,
      .threads = threads,
      .shared_bytes = shared_bytes,
      .spare_blocks = needs.dedicated_blocks ? max_dedicated_blocks : 0};
}

NodeShape shape_for(const gpu::Shape& launch, const NodeRole& role, const Needs& needs) {
  const u32 blocks = launch.grid.x;
  // Eight ingress blocks are enough to saturate the bus.
  const u32 ingress_blocks = role.has_lanes ? std::clamp(blocks / 16, 1U, max_ingress_blocks) : 0;
  const u32 rest = blocks - ingress_blocks - egress_blocks;
  const u32 shards = role.linked ? linked_shards_among(rest) : rest;
  const u32 links = rest - shards;
  const u32 dedicated_blocks = needs.dedicated_blocks ? max_dedicated_blocks : 0;
  return {.shards = shards,
          .dedicated_blocks = dedicated_blocks,
          .workers = blocks + dedicated_blocks,
          .lanes = ingress_blocks * lanes_per_ingress_block,
          .blocks = blocks + dedicated_blocks,
          .ingress_blocks = ingress_blocks,
          .link_blocks = links,
          .channels = std::min(shards, sending_link_blocks(links) * launch.block.x / warp_size),
          .run_bytes = 128,
          .largest_message = std::max(needs.largest_message, max_inline_bytes),
          .queued_leases = 2};
}

/// A Program that is loaded on a GPU. It never changes once `launch` has been set.
struct RingKernel {
  RingKernel(Program built, const gpu::Device& device, cuda::Residence residence,
             std::shared_ptr<NodeClock> earlier_clock)
      : program(std::move(built)),
        needs(needs_of_all(program)),
        code(code_shape(needs, program.actors.size(), program.target.threads)),
        module(GpuAccess::make<gpu::Module>(
            std::make_shared<ModuleState>(program.binary, device, residence))),
        kernel(module.kernel(ring_kernel_name)),
        clock(std::move(earlier_clock)) {
    if (clock || !needs.timers) return;
    clock = std::make_shared<NodeClock>(
        context_of(device), GpuAccess::state(module.kernel(clock_kernel_name))->function);
  }

  Program program;
  Needs needs;
  CodeShape code;
  gpu::Module module;
  gpu::Kernel kernel;
  std::shared_ptr<NodeClock> clock;
  gpu::Shape launch;
};

struct CudaCode final : NewCode {
  std::unique_ptr<RingKernel> ring;
};

class CudaBackend final : public LocalBackend {
 public:
  explicit CudaBackend(const NodeRole& role)
      : debug_(role.debug),
        recursion_bytes_(role.recursion_bytes),
        device_(usable_device(role.device)),
        context_(context_of(device_)),
        leases_(context_),
        copies_(context_),
        ended_{cuda::Event{context_, cuda::EventUse::sleeping},
               cuda::Event{context_, cuda::EventUse::sleeping}} {
    RingKernel& first = *rings_.emplace_back(std::make_unique<RingKernel>(
        program_for(registered_modules(), context_->architecture(),
                    role.linked ? KernelKind::linked : KernelKind::lone, debug_,
                    block_threads_for(size_of(device_).shared_bytes)),
        device_, cuda::Residence::lasting, nullptr));
    reserve_stack_for(first);
    first.launch = cooperative_shape(
        first.kernel, grid_for(role, device_, first.needs, first.program.target.threads,
                               dynamic_shared_bytes(first.code)));
    shape_ = shape_for(first.launch, role, first.needs);
    ring_ = &first;
    log().info("{} cubin, {} blocks, {} shards", first.program.embedded ? "embedded" : "compiled",
               first.launch.grid.x, shape_.shards);
  }

  Backend kind() const override { return Backend::cuda; }
  std::string name() const override { return context_->name(); }
  NodeShape shape() const override { return shape_; }

  int device() const override { return context_->ordinal(); }

  bool reach(const NodeBackend& other) override {
    return other.kind() == Backend::cuda &&
           context_->reach(*static_cast<const CudaBackend&>(other).context_);
  }

  Allocator host_allocator() const override {
    return [context = context_](std::size_t bytes, std::string_view purpose) {
      return cuda::allocate_pinned(context, bytes, purpose);
    };
  }

  Memory allocate(std::size_t bytes, std::string_view purpose) override {
    Memory memory = cuda::allocate_device(context_, bytes, purpose);
    zero({memory.get(), bytes});
    return memory;
  }

  GrowingArrays allocate_growing(const GrowthPlan& plan) override {
    return growing_.allocate(plan);
  }

  void run_heap_job(const HeapJob& job) override {
    constexpr u32 threads = HeapJob::block_threads;
    const cuda::Context::Scope scope{*context_};
    const cuda::Event done{context_, cuda::EventUse::sleeping};
    ring()
        .module.kernel(heap_kernel_name)
        .enqueue(copies_.handle(), {{(job.count + threads - 1) / threads}, {threads}}, job);
    done.record(copies_.handle());
    // No other thread answers the heap's requests while the node is parked.
    for (; !done.happened(); std::this_thread::sleep_for(std::chrono::microseconds{20}))
      ArrayGrower::of(*job.heap.growth).serve();
  }

  void zero(std::span<std::byte> memory) override {
    copies_.zero(memory);
    copies_.synchronize();
  }

  void copy(std::span<std::byte> to, const std::byte* from) override {
    copies_.copy(to, from);
    copies_.synchronize();
  }

  void copy_runs(const RunCopy& copy) override {
    constexpr u32 warps = RunCopy::block_threads / warp_size;
    const cuda::Context::Scope scope{*context_};
    ring()
        .module.kernel(copy_kernel_name)
        .enqueue(copies_.handle(), {{(copy.count + warps - 1) / warps}, {RunCopy::block_threads}},
                 copy);
    copies_.synchronize();
  }

  void make_current() const override {
    cuda::check(cuda::driver().cuCtxSetCurrent(context_->handle()), "choosing a GPU for MPI");
  }

  std::vector<u64> peek(WordRow words) override {
    std::vector<u64> all = fetch(*this, words.first, (words.count - 1) * words.stride + 1);
    for (std::size_t i = 0; i < words.count; ++i) all[i] = all[i * words.stride];
    all.resize(words.count);
    return all;
  }

  void check_reachable(std::span<const std::byte> memory, bool from_cpu) override {
    if (const auto problem = context_->why_unreachable(memory)) throw InvalidArgument{*problem};
    if (from_cpu && !context_->is_host_memory(memory.data())) {
      throw InvalidArgument{"the pointer is to a GPU's memory, and one of the nodes is on the CPU"};
    }
  }

  bool is_pinned(const std::byte* memory) const override {
    return context_->is_host_memory(memory);
  }

  u32 type_number(const ActorType& type) override {
    const std::string name = demangle(type.identity.name());
    const auto& actors = ring().program.actors;
    for (std::size_t i = 0; i < actors.size(); ++i) {
      if (actors[i].identity != nullptr
              ? *actors[i].identity == type.identity
              : !is_generated(type) && without_spaces(actors[i].name) == without_spaces(name)) {
        names_.add(static_cast<u32>(i), type);
        return static_cast<u32>(i);
      }
    }
    throw InvalidArgument{fmt::format(
        "{} is not in the ring kernel: give its header to ringlet_add_actors and load its library "
        "before the System starts, or give the header to System::reload",
        name)};
  }

  std::unique_ptr<NewCode> prepare(const ReloadOptions& options,
                                   const std::stop_token& stop) override {
    Revision revision = revise(ring().program, options, stop);
    if (revision.declared.empty()) return std::make_unique<CudaCode>();
    return load(std::move(revision));
  }

  std::unique_ptr<NewCode> prepare_generated(std::span<const GeneratedActor> actors,
                                             const std::stop_token& stop) override {
    return load(revise(ring().program, actors, stop));
  }

  void install(NewCode& code) override {
    ring_ = rings_.emplace_back(std::move(static_cast<CudaCode&>(code).ring)).get();
  }

  void launch(const Node& node, const Lease& lease) override try {
    controls_ = {&control_of(node, node.links.local.first), node.links.local.count};
    growing_.set_watched(true);
    ranges_[lease.number % 2].emplace("lease", lease.number - first_ticket);
    const bool timed = node.has_deadlines() && ring().clock;
    enqueue(node, timed ? ring().clock->offset_for_lease(queued_ == 0) : 0, lease,
            leases_.handle());
    ended_[lease.number % 2].record(leases_.handle());
    ++queued_;
  } catch (const DeviceFault& fault) {
    throw with_running_handler(fault);
  }

  void launch_fallback(const Node& node, const Lease& lease, CUstream stream) override {
    const auto& clock = ring().clock;
    enqueue(node, clock ? clock->offset_for_fallback() : 0, lease, stream);
  }

  void launch_column_pass(const ColumnPlan& plan, ColumnPass pass, CUstream stream) override {
    constexpr u32 warps = ColumnPlan::block_threads / warp_size;
    const u32 blocks = pass == ColumnPass::scan     ? plan.partitions()
                       : pass == ColumnPass::gather ? (plan.strips + 1) / 2
                                                    : (plan.strips + warps - 1) / warps;
    std::call_once(column_kernel_loaded_,
                   [&] { column_kernel_ = ring().module.kernel(column_kernel_name); });
    column_kernel_->enqueue(stream, {{blocks}, {ColumnPlan::block_threads}}, plan,
                            static_cast<u32>(pass));
  }

  void await(u32 lease_number) override try {
    ended_[lease_number % 2].synchronize();
    ranges_[lease_number % 2].reset();
    if (--queued_ != 0) return;
    growing_.set_watched(false);
    if (ring().clock) ring().clock->mark_idle();
  } catch (const DeviceFault& fault) {
    throw with_running_handler(fault);
  }

  std::vector<WorkerSnapshot> worker_snapshots(const Node& node) override {
    if (!debug_) return read_worker_snapshots(*this, node, names_);
    // The debug kernel runs one handler at a time, so the other workers are only waiting.
    const Word& breadcrumb = node.control->breadcrumb;
    const RunningHandler running = RunningHandler::in(observe_word<Scope::system>(breadcrumb));
    if (running.header.bits == 0) return {};
    return {{0, running.header.bits, {names_.of(running)}}};
  }

 private:
  const RingKernel& ring() const { return *ring_; }

  std::unique_ptr<CudaCode> load(Revision revision) {
    auto code = std::make_unique<CudaCode>();
    code->declared = std::move(revision.declared);
    code->actors = std::move(revision.actors);

    RingKernel& next =
        *(code->ring = std::make_unique<RingKernel>(std::move(revision.program), device_,
                                                    cuda::Residence::own, ring().clock));
    if (next.needs.dedicated_blocks != (shape_.dedicated_blocks != 0)) {
      throw InvalidArgument{
          "a reload cannot add a kernel's first dedicated actor, or take its last"};
    }
    next.launch = ring().launch;
    next.launch.shared_bytes = dynamic_shared_bytes(next.code);
    next.kernel.validate({{shape_.blocks}, next.launch.block, next.launch.shared_bytes, true});
    reserve_stack_for(next);
    rings_.reserve(rings_.size() + 1);
    return code;
  }

  /// Reserves stack for a kernel with recursion. For any other, the driver knows how much it needs.
  void reserve_stack_for(const RingKernel& ring) const {
    if (!ring.program.binary->recursive) return;
    // With recursion, the assembler's figure also leaves out the frames of the engine's own calls.
    constexpr std::size_t engine_calls = 1024;
    context_->reserve_stack(ring.kernel.resources().local_bytes + engine_calls + recursion_bytes_);
  }

  DeviceFault with_running_handler(const DeviceFault& fault) const {
    const std::string hint =
        ring().program.binary->recursive
            ? "; if a handler's recursion went too deep, raise Options::recursion_bytes"
            : "";
    if (!debug_) {
      return DeviceFault{
          fmt::format("{}{}; with RINGLET_DEBUG=1, this names the handler", fault.what(), hint)};
    }
    // A fault ends every node on the GPU, so any of their handlers may be the cause. They all
    // number their types alike, so this node can name each.
    std::string names;
    for (const LeaseControl& control : controls_) {
      const auto running = RunningHandler::in(observe_word<Scope::system>(control.breadcrumb));
      if (running.header.bits != 0) names += (names.empty() ? "" : ", or ") + names_.of(running);
    }
    return DeviceFault{
        fmt::format("{}, in {}{}", fault.what(), names.empty() ? "no handler" : names, hint)};
  }

  void enqueue(Node node, u64 clock_offset, const Lease& lease, CUstream stream) const {
    const RingKernel& now = ring();
    node.clock.offset += clock_offset;
    node.code = now.code;
    gpu::Shape shape = now.launch;
    shape.grid.x += node.dedicated.opened;
    const cuda::Context::Scope scope{*context_};
    now.kernel.enqueue(stream, shape, node, lease);
  }

  bool debug_;
  std::size_t recursion_bytes_;
  gpu::Device device_;
  cuda::ContextRef context_;
  /// Every kernel loaded so far. Old ones are kept, because a fallback launch in a waiting stream
  /// may still use one, and the clock's kernel belongs to the first that had timers.
  std::vector<std::unique_ptr<RingKernel>> rings_;
  std::atomic<const RingKernel*> ring_ = nullptr;
  std::once_flag column_kernel_loaded_;
  std::optional<gpu::Kernel> column_kernel_;
  cuda::Stream leases_;
  cuda::Stream copies_;
  std::array<cuda::Event, 2> ended_;
  std::array<std::optional<cuda::NvtxRange>, 2> ranges_;
  GrowingMemory growing_{context_};
  NodeShape shape_{};
  u32 queued_ = 0;
  HandlerNames names_;
  std::span<const LeaseControl> controls_;  ///< Those of all the nodes in this process.
};

}  // namespace

std::unique_ptr<LocalBackend> make_cuda_backend(const NodeRole& role) {
  return std::make_unique<CudaBackend>(role);
}

void impose_gpu_size(std::optional<GpuSize> size) { imposed_size = size; }

int gpu_count() { return cuda::device_count(); }

}  // namespace ringlet::detail

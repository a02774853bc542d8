// Each lease is one cooperative launch of the ring kernel, in the device's primary context.
#include <fmt/core.h>

#include <array>
#include <ringlet/error.hpp>
#include <ringlet/grid.cuh>

#include "backend/backend.hpp"
#include "backend/cuda/node_clock.hpp"
#include "backend/cuda/program.hpp"
#include "backend/modules.hpp"
#include "cuda/handles.hpp"
#include "generator/kernel_source.hpp"
#include "launcher/cooperative.hpp"
#include "support/log.hpp"
#include "support/type_name.hpp"

namespace ringlet::detail {
namespace {

/// Where 16-byte atomic loads and stores begin, among the GPUs that the toolkit supports.
constexpr int oldest_architecture = 75;

std::shared_ptr<cuda::Context> usable_context(int device) {
  auto context = std::make_shared<cuda::Context>(device);
  if (context->architecture() < oldest_architecture) {
    throw BackendUnavailable{fmt::format("{} is sm_{}, and Ringlet needs sm_{} or later",
                                         context->name(), context->architecture(),
                                         oldest_architecture)};
  }
  if (context->attribute(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH) == 0 ||
      context->attribute(CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING) == 0) {
    throw BackendUnavailable{
        fmt::format("{} lacks cooperative launches or unified addressing", context->name())};
  }
  return context;
}

Needs needs_of_all(const Program& program) {
  Needs needs;
  for (const auto& actor : program.actors) needs = needs | actor.needs;
  return needs;
}

GridWish grid_for(const Options& options, const Needs& needs) {
  const u32 seats = needs.seats ? max_seats : 0;
  return {.share = options.gpu_share,
          .min_blocks = min_blocks,
          .max_blocks = max_blocks,
          .threads = block_threads,
          .shared_bytes =
              [=](unsigned blocks) {
                return std::max(tally_bytes(blocks * block_warps + seats), needs.shared_bytes());
              },
          .spare_blocks = seats};
}

NodeShape shape_for(u32 blocks, const Needs& needs) {
  // Eight intake blocks fill the link.
  const u32 intakes = std::clamp(blocks / 16, 1U, max_intake_blocks);
  const u32 shards = (blocks - intakes - 1) * block_warps;
  const u32 seats = needs.seats ? max_seats : 0;
  return {.shards = shards,
          .seats = seats,
          .workers = (shards + seats + block_warps) * warp_size,
          .lanes = intakes * lanes_per_intake,
          .blocks = blocks + seats,
          .intake_blocks = intakes,
          .run_bytes = 128,
          .largest_message = std::max(needs.largest_message, max_inline_bytes),
          .queued_leases = 2};
}

class CudaBackend final : public NodeBackend {
 public:
  explicit CudaBackend(const Options& options)
      : context_(usable_context(options.device)),
        program_(program_for(registered_modules(), context_->architecture())),
        module_(context_, program_.cubin),
        kernel_(module_.function(ring_kernel_name)),
        leases_(context_),
        copies_(context_),
        ended_{cuda::Event{context_}, cuda::Event{context_}},
        needs_(needs_of_all(program_)),
        launch_(cooperative_shape(*context_, kernel_, grid_for(options, needs_))),
        shape_(shape_for(launch_.blocks, needs_)) {
    if (needs_.timers) clock_.emplace(context_, module_.function(clock_kernel_name));
    log().info("{} cubin, {} blocks, {} shards", program_.embedded ? "embedded" : "compiled",
               launch_.blocks, shape_.shards);
  }

  Backend kind() const override { return Backend::cuda; }
  std::string name() const override { return context_->name(); }
  NodeShape shape() const override { return shape_; }

  Allocator host_allocator() const override {
    return [context = context_](std::size_t bytes, std::string_view purpose) {
      return cuda::allocate_pinned(context, bytes, purpose);
    };
  }

  Memory allocate(std::size_t bytes, std::string_view purpose) override {
    Memory memory = cuda::allocate_device(context_, bytes, purpose);
    copies_.zero({memory.get(), bytes});
    copies_.synchronize();
    return memory;
  }

  void copy(std::span<std::byte> to, const std::byte* from) override {
    copies_.copy(to, from);
    copies_.synchronize();
  }

  void check_reachable(std::span<const std::byte> memory) override {
    if (const auto problem = context_->why_unreachable(memory)) throw InvalidArgument{*problem};
  }

  u32 type_number(const ActorType& type) override {
    for (std::size_t i = 0; i < program_.actors.size(); ++i) {
      if (*program_.actors[i].identity == type.identity) return static_cast<u32>(i);
    }
    throw InvalidArgument{fmt::format(
        "{} is not in the ring kernel: give its header to ringlet_add_actors, and load its library "
        "before the System starts",
        demangle(type.identity.name()))};
  }

  void launch(const Node& node, const Lease& lease) override {
    Node timed = node;
    if (node.timers.free.capacity != 0) timed.clock_offset = clock_->offset_for_lease(queued_ == 0);
    LaunchShape shape = launch_;
    shape.blocks += node.seats_opened;
    launch_cooperative(leases_, kernel_, shape, timed, lease);
    ended_[lease.number % 2].record(leases_);
    ++queued_;
  }

  void await(u32 lease_number) override {
    ended_[lease_number % 2].synchronize();
    if (--queued_ == 0 && clock_) clock_->note_rest();
  }

 private:
  std::shared_ptr<cuda::Context> context_;
  Program program_;
  cuda::Module module_;
  CUfunction kernel_;
  cuda::Stream leases_;
  cuda::Stream copies_;
  std::array<cuda::Event, 2> ended_;
  Needs needs_;
  LaunchShape launch_;
  NodeShape shape_;
  std::optional<NodeClock> clock_;
  u32 queued_ = 0;
};

}  // namespace

std::unique_ptr<NodeBackend> make_cuda_backend(const Options& options) {
  return std::make_unique<CudaBackend>(options);
}

}  // namespace ringlet::detail

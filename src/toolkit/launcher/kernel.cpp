// Checking and making launches.
#include <fmt/format.h>

#include "toolkit/launcher/kernel_state.hpp"
#include "toolkit/launcher/shapes.hpp"

namespace ringlet {
namespace detail {
namespace {

constinit thread_local KernelCollector* collector = nullptr;
constexpr u64* no_stamp = nullptr;

std::string_view describe(ParameterKind kind) {
  return kind == ParameterKind::floating ? "a floating-point number" : "an integer or a pointer";
}

void check_arguments(const KernelState& kernel, std::span<const ParameterType> given) {
  if (given.size() != kernel.parameters.size()) {
    throw InvalidArgument{fmt::format("{} takes {} arguments, but was given {}", kernel.name,
                                      kernel.parameters.size(), given.size())};
  }
  for (std::size_t i = 0; i < given.size(); ++i) {
    const ParameterType wanted = kernel.parameters[i];
    if (given[i].size != wanted.size) {
      throw InvalidArgument{fmt::format("argument {} of {} has {} bytes, but its parameter has {}",
                                        i + 1, kernel.name, given[i].size, wanted.size)};
    }
    if (given[i].kind != wanted.kind && given[i].kind != ParameterKind::unknown &&
        wanted.kind != ParameterKind::unknown) {
      throw InvalidArgument{fmt::format("argument {} of {} is {}, but its parameter is {}", i + 1,
                                        kernel.name, describe(given[i].kind),
                                        describe(wanted.kind))};
    }
  }
}

unsigned resident_blocks(const KernelState& kernel, const gpu::Shape& shape) {
  const cuda::Context::Scope scope{*context_of(kernel.device)};
  int per_sm = 0;
  cuda::check(
      cuda::driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(
          &per_sm, kernel.function, static_cast<int>(volume(shape.block)), shape.shared_bytes),
      "querying a kernel's occupancy");
  return static_cast<unsigned>(per_sm) * kernel.device.limits().multiprocessors;
}

void check_resident(const KernelState& kernel, const gpu::Shape& shape) {
  const unsigned largest = resident_blocks(kernel, shape);
  if (volume(shape.grid) <= largest) return;
  throw gpu::GridTooLarge{
      fmt::format("a cooperative grid of {} blocks cannot be resident: the largest that can is {}",
                  volume(shape.grid), largest),
      largest};
}

void submit(const KernelRef& kernel, gpu::StreamRef stream, const gpu::Shape& shape,
            ArgumentList list, u64* const& stamp = no_stamp) {
  const DeviceState& device = state_of(kernel->device);
  check_arguments(*kernel, list.types);
  check_shape(shape, device.limits, kernel->resources);
  if (collector != nullptr) {
    // The driver would refuse too large a grid as well, but would spoil the capture in doing so.
    if (shape.cooperative) check_resident(*kernel, shape);
    collector->kernels.push_back(kernel);
  }
  list.values.back() = reinterpret_cast<const std::byte*>(&stamp);
  auto** values = reinterpret_cast<void**>(const_cast<std::byte**>(list.values.data()));

  const auto [grid, block, shared_bytes, cooperative] = shape;
  const auto shared = static_cast<unsigned>(shared_bytes);
  const cuda::Driver& api = cuda::driver();
  const cuda::Context::Current current{*device.context};
  const CUresult result =
      cooperative ? api.cuLaunchCooperativeKernel(kernel->function, grid.x, grid.y, grid.z, block.x,
                                                  block.y, block.z, shared, stream.handle(), values)
                  : api.cuLaunchKernel(kernel->function, grid.x, grid.y, grid.z, block.x, block.y,
                                       block.z, shared, stream.handle(), values, nullptr);
  if (result == CUDA_SUCCESS) return;
  if (cooperative) check_resident(*kernel, shape);
  cuda::check(result, "launching " + kernel->name);
}

gpu::Completion submit_marked(const KernelRef& kernel, gpu::StreamRef stream,
                              const gpu::Shape& shape, ArgumentList list) {
  DeviceState& device = state_of(kernel->device);
  const cuda::Context::Current current{*device.context};
  // A captured launch gets no stamp, since its graph would still write that after it was recycled.
  const bool stamped = kernel->has_timestamps() && !cuda::capturing_graph(stream.handle());
  PooledEventHandle event = device.acquire_event(stamped ? kernel->module : nullptr);
  submit(kernel, stream, shape, list, event->stamp);
  return complete(std::move(event), stream);
}

}  // namespace

KernelCollector::KernelCollector() : outer_(std::exchange(collector, this)) {}

KernelCollector::~KernelCollector() { collector = outer_; }

std::vector<const std::byte*> LaunchState::pointers() const {
  std::vector<const std::byte*> list;
  list.reserve(values.size() + 1);
  for (const std::string& value : values)
    list.push_back(reinterpret_cast<const std::byte*>(value.data()));
  list.push_back(reinterpret_cast<const std::byte*>(&no_stamp));
  return list;
}

}  // namespace detail

namespace gpu {

const std::string& Kernel::name() const { return state_->name; }

const Device& Kernel::device() const { return state_->device; }

const KernelResources& Kernel::resources() const { return state_->resources; }

std::vector<std::size_t> Kernel::parameter_sizes() const {
  std::vector<std::size_t> sizes;
  sizes.reserve(state_->parameters.size());
  for (const detail::ParameterType& parameter : state_->parameters) sizes.push_back(parameter.size);
  return sizes;
}

Shape Kernel::shape_for(Extent problem, const ShapeOptions& options) const {
  const DeviceLimits& limits = device().limits();
  Shape shape{.block = options.block.value_or(Dim{}), .shared_bytes = options.shared_bytes};
  validate(shape);
  if (!options.block) {
    const detail::cuda::Context::Scope scope{*detail::context_of(device())};
    int blocks = 0;
    int threads = 0;
    detail::cuda::check(detail::cuda::driver().cuOccupancyMaxPotentialBlockSize(
                            &blocks, &threads, state_->function, nullptr, shape.shared_bytes, 0),
                        "querying a kernel's occupancy");
    shape.block = detail::block_for(problem, static_cast<unsigned>(threads), limits);
  }
  shape.grid = detail::grid_for(problem, shape.block, limits);
  return shape;
}

unsigned Kernel::max_cooperative_blocks(Dim block, std::size_t shared_bytes) const {
  const Shape shape{.block = block, .shared_bytes = shared_bytes};
  validate(shape);
  return detail::resident_blocks(*state_, shape);
}

void Kernel::validate(const Shape& shape) const {
  detail::check_shape(shape, device().limits(), resources());
  if (shape.cooperative) detail::check_resident(*state_, shape);
}

Completion Kernel::launch_list(StreamRef stream, const Shape& shape,
                               detail::ArgumentList list) const {
  return detail::submit_marked(state_, stream, shape, list);
}

void Kernel::enqueue_list(StreamRef stream, const Shape& shape, detail::ArgumentList list) const {
  detail::submit(state_, stream, shape, list);
}

Launch Kernel::bind_list(const Shape& shape, detail::ArgumentList list) const {
  detail::check_arguments(*state_, list.types);
  validate(shape);
  detail::LaunchState bound{state_, shape, {}};
  for (std::size_t i = 0; i < list.types.size(); ++i) {
    bound.values.emplace_back(reinterpret_cast<const char*>(list.values[i]), list.types[i].size);
  }
  return detail::GpuAccess::make<Launch>(std::make_shared<detail::LaunchState>(std::move(bound)));
}

Completion Launch::launch(StreamRef stream) const {
  auto pointers = state_->pointers();
  return detail::submit_marked(state_->kernel, stream, state_->shape,
                               {state_->kernel->parameters, pointers});
}

void Launch::enqueue(StreamRef stream) const {
  auto pointers = state_->pointers();
  detail::submit(state_->kernel, stream, state_->shape, {state_->kernel->parameters, pointers});
}

}  // namespace gpu
}  // namespace ringlet

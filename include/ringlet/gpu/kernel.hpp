// Loading and launching kernels. Any thread may use any of this, and copies share what they hold.
#pragma once

#include <memory>
#include <ringlet/detail/host/kernel_arguments.hpp>
#include <ringlet/gpu/compiler.hpp>
#include <ringlet/gpu/device.hpp>
#include <ringlet/time.hpp>
#include <string>
#include <string_view>
#include <vector>

struct CUfunc_st;

namespace ringlet::detail {

struct KernelState;
struct LaunchState;
struct Milestone;
class ModuleState;

struct ReturnMilestone {
  void operator()(Milestone* milestone) const noexcept;
};
using MilestoneLoan = std::unique_ptr<Milestone, ReturnMilestone>;

}  // namespace ringlet::detail

namespace ringlet::gpu {

/// The end of a launch. It may be dropped at any time. If the GPU has faulted, its calls throw
/// DeviceFault.
class Completion {
 public:
  bool done() const;
  void wait() const;
  /// Whether it was done in time.
  [[nodiscard]] bool wait_for(Duration timeout) const;
  /// Work that is put in that stream from now on starts after this launch. The host does not wait.
  void precede(StreamRef stream) const;

  /// Waits, and gives the time at which the kernel started. It needs `CompileOptions::timestamps`.
  Time started_at() const;

 private:
  friend struct detail::GpuAccess;
  explicit Completion(detail::MilestoneLoan milestone) : milestone_(std::move(milestone)) {}

  detail::MilestoneLoan milestone_;
};

/// A kernel with a shape and a copy of its arguments, all checked.
class Launch {
 public:
  Completion launch(StreamRef stream) const;
  void enqueue(StreamRef stream) const;

 private:
  friend struct detail::GpuAccess;
  explicit Launch(std::shared_ptr<const detail::LaunchState> state) : state_(std::move(state)) {}

  std::shared_ptr<const detail::LaunchState> state_;
};

/// A wrong shape or argument throws an InvalidArgument that names it, and launches nothing.
class Kernel {
 public:
  /// The same as `Module{binary, device}.kernel(name)`.
  Kernel(const Binary& binary, std::string_view name, const Device& device = {});
  /// A `CUfunction` or `cudaFunction_t` of the caller's, which must stay loaded.
  explicit Kernel(CUfunc_st* function, const Device& device = {});

  const std::string& name() const;
  const Device& device() const;
  const KernelResources& resources() const;
  std::vector<std::size_t> parameter_sizes() const;

  /// A shape with a thread for each element, and at least one block.
  Shape shape_for(Extent problem, const ShapeOptions& options = {}) const;
  /// The most such blocks that a cooperative grid may have.
  unsigned max_cooperative_blocks(Dim block, std::size_t shared_bytes = 0) const;
  /// Throws what a launch would: GridTooLarge, or an InvalidArgument that names the limit.
  void validate(const Shape& shape) const;

  template <class... Types>
  Completion launch(StreamRef stream, const Shape& shape, const Types&... arguments) const {
    return launch_list(stream, shape, detail::Arguments<Types...>{arguments...}.list());
  }

  /// Saves the cost of a Completion.
  template <class... Types>
  void enqueue(StreamRef stream, const Shape& shape, const Types&... arguments) const {
    enqueue_list(stream, shape, detail::Arguments<Types...>{arguments...}.list());
  }

  template <class... Types>
  Launch bind(const Shape& shape, const Types&... arguments) const {
    return bind_list(shape, detail::Arguments<Types...>{arguments...}.list());
  }

 private:
  friend struct detail::GpuAccess;
  explicit Kernel(std::shared_ptr<const detail::KernelState> state) : state_(std::move(state)) {}

  Completion launch_list(StreamRef stream, const Shape& shape, detail::ArgumentList list) const;
  void enqueue_list(StreamRef stream, const Shape& shape, detail::ArgumentList list) const;
  Launch bind_list(const Shape& shape, detail::ArgumentList list) const;

  std::shared_ptr<const detail::KernelState> state_;
};

/// A Binary on a GPU. Its kernels share its `__device__` variables, and keep it loaded.
class Module {
 public:
  explicit Module(const Binary& binary, const Device& device = {});

  /// By any name that `Binary::mangled_name` takes.
  Kernel kernel(std::string_view name) const;

 private:
  friend struct detail::GpuAccess;
  explicit Module(std::shared_ptr<detail::ModuleState> state) : state_(std::move(state)) {}

  std::shared_ptr<detail::ModuleState> state_;
};

}  // namespace ringlet::gpu

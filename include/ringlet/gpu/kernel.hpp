/// @file
/// Loads and launches ordinary kernels, with their arguments and shapes checked.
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
struct PooledEvent;
class ModuleState;

struct ReleaseEvent {
  void operator()(PooledEvent* event) const noexcept;
};
using PooledEventHandle = std::unique_ptr<PooledEvent, ReleaseEvent>;

}  // namespace ringlet::detail

namespace ringlet::gpu {

/// Marks the end of a launch. It can be moved but not copied, and may be dropped at any time
/// without waiting.
///
/// Its calls throw DeviceFault if the GPU has faulted, and InvalidArgument if it was moved from.
/// During a capture, only `precede` may be called.
/// @threads Any thread may use it.
class Completion {
 public:
  /// Returns whether the launch has finished, without blocking.
  bool done() const;
  /// Blocks until the launch has finished.
  void wait() const;

  /// Blocks until the launch has finished or the timeout has passed.
  /// @param timeout The longest time to wait.
  /// @return Whether the launch has finished.
  [[nodiscard]] bool wait_for(Duration timeout) const;
  /// Makes a stream's later work start after this launch has finished. The host does not wait.
  /// @param stream The stream that waits.
  void precede(StreamRef stream) const;

  /// Waits for the launch, and returns when its kernel started, on the host's steady clock.
  ///
  /// The two clocks drift apart, so ask soon after the launch. See
  /// [Timestamps](docs/launcher.md#timestamps).
  /// @throws InvalidArgument if the kernel was compiled without `CompileOptions::timestamps`, or
  ///   was launched in a graph.
  Time started_at() const;

 private:
  friend struct detail::GpuAccess;
  explicit Completion(detail::PooledEventHandle event) : event_(std::move(event)) {}

  detail::PooledEventHandle event_;
};

/// A kernel with a checked shape and a copy of its arguments, from `Kernel::bind`.
///
/// It may be launched many times, or added to a Graph. It keeps its kernel loaded, and owns none of
/// the memory that its arguments point to. Copies share it.
/// @threads Any thread may use it.
class Launch {
 public:
  /// Queues the kernel in a stream, and returns without waiting for it.
  /// @param stream The stream that runs the kernel.
  /// @return A Completion for this launch.
  Completion launch(StreamRef stream) const;
  /// Queues the kernel like `launch`, but saves the cost of recording a Completion.
  /// @param stream The stream that runs the kernel.
  void enqueue(StreamRef stream) const;

 private:
  friend struct detail::GpuAccess;
  explicit Launch(std::shared_ptr<const detail::LaunchState> state) : state_(std::move(state)) {}

  std::shared_ptr<const detail::LaunchState> state_;
};

/// A kernel that is loaded on a GPU. Copies share it.
///
/// Each launch checks its shape and its arguments first, and launches nothing if one is wrong.
/// Arguments are never converted: each must be trivially copyable and have its parameter's size.
/// For a kernel from a Binary, an integer or a pointer is also refused for a floating-point
/// parameter, and the reverse. See [The launcher](docs/launcher.md), and Device for the driver's
/// errors.
/// @code
/// // __global__ void saxpy(float a, const float* x, float* y, int n)
/// ringlet::gpu::Kernel saxpy{binary, "saxpy"};
/// ringlet::gpu::Shape shape = saxpy.shape_for({x.size()});
/// saxpy.launch(stream, shape, 2.0f, x.data(), y.data(), int(x.size())).wait();
/// @endcode
/// @threads Any thread may use it.
class Kernel {
 public:
  /// Loads a binary and takes one kernel from it, like `Module{binary, device}.kernel(name)`.
  /// @param binary The compiled source.
  /// @param name The kernel's name, in any form that `Binary::mangled_name` takes.
  /// @param device The GPU that loads the binary.
  /// @throws InvalidArgument if the binary cannot run on that GPU, or if not exactly one kernel has
  ///   that name.
  Kernel(const Binary& binary, std::string_view name, const Device& device = {});

  /// Wraps a kernel that the caller has loaded, such as one that nvcc compiled.
  /// @param function A `CUfunction` or a `cudaFunction_t`, which must stay loaded.
  /// @param device The GPU on which the function is loaded.
  /// @throws InvalidArgument if `function` is null.
  explicit Kernel(CUfunc_st* function, const Device& device = {});

  /// Returns the name by which the kernel was found, or the driver's name for a wrapped function.
  const std::string& name() const;
  /// Returns the GPU on which the kernel is loaded.
  const Device& device() const;
  /// Returns the registers and the memory that the kernel uses.
  const KernelResources& resources() const;
  /// Returns the size in bytes of each parameter, in order.
  std::vector<std::size_t> parameter_sizes() const;

  /// Chooses a shape with a thread for each element of a problem.
  ///
  /// The grid is rounded up to whole blocks, and has at least one, so the kernel must check its
  /// bounds.
  /// @param problem The number of elements along each axis.
  /// @param options The block's size, if you choose it, and its dynamic shared memory.
  /// @return A shape that is not cooperative.
  /// @throws InvalidArgument if the block, its shared memory or the grid would break a limit.
  Shape shape_for(Extent problem, const ShapeOptions& options = {}) const;

  /// Returns the most blocks that a cooperative grid of this kernel may have.
  /// @param block The size of a block.
  /// @param shared_bytes The dynamic shared memory of each block.
  /// @throws InvalidArgument if the block or its shared memory breaks a limit.
  unsigned max_cooperative_blocks(Dim block, std::size_t shared_bytes = 0) const;

  /// Checks a shape as a launch would, without launching.
  /// @param shape The shape to check.
  /// @throws InvalidArgument if the shape breaks a limit of the GPU or the kernel. The text names
  ///   it.
  /// @throws GridTooLarge if the shape is cooperative, and its blocks cannot all be resident.
  void validate(const Shape& shape) const;

  /// Queues the kernel in a stream, and returns without waiting for it.
  /// @param stream The stream that runs the kernel.
  /// @param shape The grid, the block and the dynamic shared memory.
  /// @param arguments One argument for each of the kernel's parameters.
  /// @return A Completion for this launch.
  /// @throws InvalidArgument if the shape breaks a limit, or the arguments do not match the
  ///   parameters.
  /// @throws GridTooLarge if the shape is cooperative, and its blocks cannot all be resident.
  template <class... Types>
  Completion launch(StreamRef stream, const Shape& shape, const Types&... arguments) const {
    return launch_list(stream, shape, detail::Arguments<Types...>{arguments...}.list());
  }

  /// Queues the kernel like `launch`, but saves the cost of recording a Completion.
  /// @param stream The stream that runs the kernel.
  /// @param shape The grid, the block and the dynamic shared memory.
  /// @param arguments One argument for each of the kernel's parameters.
  /// @throws InvalidArgument if the shape breaks a limit, or the arguments do not match the
  ///   parameters.
  /// @throws GridTooLarge if the shape is cooperative, and its blocks cannot all be resident.
  template <class... Types>
  void enqueue(StreamRef stream, const Shape& shape, const Types&... arguments) const {
    enqueue_list(stream, shape, detail::Arguments<Types...>{arguments...}.list());
  }

  /// Checks a shape and arguments, and keeps them for later launches.
  /// @param shape The grid, the block and the dynamic shared memory.
  /// @param arguments One argument for each of the kernel's parameters. They are copied.
  /// @return A Launch to run in a stream, or to add to a Graph.
  /// @throws InvalidArgument if the shape breaks a limit, or the arguments do not match the
  ///   parameters.
  /// @throws GridTooLarge if the shape is cooperative, and its blocks cannot all be resident.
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

/// A Binary that is loaded on a GPU. Copies share it.
///
/// The module's kernels share its `__device__` variables, and keep it loaded.
/// @threads Any thread may use it.
class Module {
 public:
  /// Loads a binary.
  /// @param binary The compiled source.
  /// @param device The GPU that loads the binary.
  /// @throws InvalidArgument if the binary cannot run on that GPU.
  explicit Module(const Binary& binary, const Device& device = {});

  /// Returns one of the module's kernels.
  /// @param name The kernel's name, in any form that `Binary::mangled_name` takes.
  /// @throws InvalidArgument if no kernel has that name, or several have.
  Kernel kernel(std::string_view name) const;

 private:
  friend struct detail::GpuAccess;
  explicit Module(std::shared_ptr<detail::ModuleState> state) : state_(std::move(state)) {}

  std::shared_ptr<detail::ModuleState> state_;
};

}  // namespace ringlet::gpu

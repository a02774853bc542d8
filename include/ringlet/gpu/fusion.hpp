/// @file
/// Fuses a chain of element-wise stages into one kernel.
#pragma once

#include <cstddef>
#include <ringlet/gpu/kernel.hpp>
#include <span>
#include <string>
#include <typeinfo>
#include <vector>

namespace ringlet::gpu {

/// The source of a Fused kernel.
struct ElementwiseChain {
  /// The stages, as 1 to 1,024 C++ expressions of any type. In each, `x` is the previous stage's
  /// result, or the input element in the first, and `i` is the element's index.
  std::vector<std::string> stages{};
  /// Declarations of the other values that the stages use, such as `float gain` or `const float*
  /// bias`.
  std::vector<std::string> parameters{};
  /// Source that goes before the kernel: includes, types and functions.
  std::string prelude{};
  /// The options for compiling the kernel.
  CompileOptions options{};
};

}  // namespace ringlet::gpu

namespace ringlet::detail {

struct ElementType {
  const std::type_info& identity;
  std::size_t size;
};

gpu::CompileRequest fused_request(const gpu::ElementwiseChain& chain, ElementType input,
                                  ElementType output);
gpu::Kernel fused_kernel(gpu::Compiler& compiler, gpu::CompileRequest request,
                         const gpu::Device& device);
/// Throws InvalidArgument if the counts differ, or if the input and the output partly overlap.
gpu::Shape fused_shape(std::span<const std::byte> input, std::size_t input_count,
                       std::span<const std::byte> output, std::size_t output_count);

}  // namespace ringlet::detail

namespace ringlet::gpu {

/// One kernel that applies a chain of stages to each element of an array.
///
/// It reads each element once, keeps the values between stages in registers, and writes once.
/// Unless `CompileOptions::fast_math` is set, its results are bit for bit those of a kernel for
/// each stage. See [Fusion](docs/graphs.md#fusion).
/// @code
/// ringlet::gpu::Fused<float> rectify{
///     compiler, {.stages = {"x * gain", "fmaxf(x, 0.0f)"}, .parameters = {"float gain"}}};
/// rectify.bind(x.span(), x.span(), 2.0f).enqueue(stream);
/// @endcode
/// @tparam In The type of an input element. `ElementwiseChain::prelude` must define a type of your
///   own, with the same name and layout.
/// @tparam Out The type of an output element, to which the last stage's result is cast.
/// @threads Any thread may use it.
template <class In, class Out = In>
class Fused {
 public:
  /// Compiles the chain, and loads its kernel.
  /// @param compiler Compiles the kernel, or finds it in a cache.
  /// @param chain The stages and what they use.
  /// @param device The GPU that loads the kernel. It also sets the default architecture.
  /// @throws InvalidArgument if the chain has no stages or too many, or an option is not valid.
  /// @throws CompileError if the chain does not compile. The log names the stage.
  /// @throws BackendUnavailable if NVRTC cannot be loaded.
  Fused(Compiler& compiler, const ElementwiseChain& chain, const Device& device = {})
      : kernel_(detail::fused_kernel(compiler, request_for(chain), device)) {}

  /// Returns the kernel's source and options, without compiling. It needs no GPU.
  /// @param chain The stages and what they use.
  /// @throws InvalidArgument if the chain has no stages or too many.
  static CompileRequest request_for(const ElementwiseChain& chain) {
    return detail::fused_request(chain, {typeid(In), sizeof(In)}, {typeid(Out), sizeof(Out)});
  }

  /// Binds the kernel to its arrays and arguments, without launching it.
  /// @param input The input elements, in memory that the GPU can reach.
  /// @param output Where the results go: the same memory as `input`, or memory that does not
  ///   overlap it.
  /// @param arguments One argument for each of `ElementwiseChain::parameters`.
  /// @return A Launch to run in a stream, or to add to a Graph.
  /// @throws InvalidArgument if the arrays differ in length or partly overlap, or if an argument
  ///   does not match its parameter.
  template <class... Types>
  Launch bind(std::span<const In> input, std::span<Out> output, const Types&... arguments) const {
    return kernel_.bind(detail::fused_shape(std::as_bytes(input), input.size(),
                                            std::as_bytes(output), output.size()),
                        input.data(), output.data(), input.size(), arguments...);
  }

  /// Returns the compiled kernel.
  const Kernel& kernel() const { return kernel_; }

 private:
  Kernel kernel_;
};

}  // namespace ringlet::gpu

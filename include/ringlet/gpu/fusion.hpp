// A chain of element-wise stages as one kernel.
#pragma once

#include <cstddef>
#include <ringlet/gpu/kernel.hpp>
#include <span>
#include <string>
#include <typeinfo>
#include <vector>

namespace ringlet::gpu {

struct ElementwiseChain {
  /// C++ expressions. In each, `x` is what the stage before gave, or the input element, and `i` is
  /// the element's index. A stage may give any type.
  std::vector<std::string> stages{};
  /// Declarations of what else the stages use, such as `float gain` or `const float* bias`.
  std::vector<std::string> parameters{};
  /// Source that goes first: includes, types and functions.
  std::string prelude{};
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
/// Throws InvalidArgument if the two do not go together.
gpu::Shape fused_shape(std::span<const std::byte> input, std::size_t input_count,
                       std::span<const std::byte> output, std::size_t output_count);

}  // namespace ringlet::detail

namespace ringlet::gpu {

/// Reads each element once, keeps what passes between the stages in registers, and writes once.
/// Unless `fast_math` is set, its results are bit for bit those of a kernel for each stage.
template <class In, class Out = In>
class Fused {
 public:
  Fused(Compiler& compiler, const ElementwiseChain& chain, const Device& device = {})
      : kernel_(detail::fused_kernel(compiler, request_for(chain), device)) {}

  /// The kernel's source and options. It needs no GPU.
  static CompileRequest request_for(const ElementwiseChain& chain) {
    return detail::fused_request(chain, {typeid(In), sizeof(In)}, {typeid(Out), sizeof(Out)});
  }

  /// The two are of one length, and either the same memory or apart. An argument follows for each
  /// of the chain's parameters.
  template <class... Types>
  Launch bind(std::span<const In> input, std::span<Out> output, const Types&... arguments) const {
    return kernel_.bind(detail::fused_shape(std::as_bytes(input), input.size(),
                                            std::as_bytes(output), output.size()),
                        input.data(), output.data(), input.size(), arguments...);
  }

  const Kernel& kernel() const { return kernel_; }

 private:
  Kernel kernel_;
};

}  // namespace ringlet::gpu

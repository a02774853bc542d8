// From a binary or a function handle to a Kernel.
#include <fmt/format.h>

#include "support/type_name.hpp"
#include "toolkit/compiler/ptx.hpp"
#include "toolkit/launcher/kernel_state.hpp"

namespace ringlet {
namespace detail {
namespace {

cuda::Module load(const BinaryState& binary, const gpu::Device& device, cuda::Residence residence) {
  try {
    return {context_of(device), binary.cubin, residence};
  } catch (const InvalidArgument& refusal) {
    throw InvalidArgument{fmt::format("a binary for {} cannot run on {}, which is {}: {}",
                                      binary.architecture, device.name(), device.architecture(),
                                      refusal.what())};
  }
}

KernelRef borrow(CUfunction function, const gpu::Device& device) {
  if (function == nullptr) throw InvalidArgument{"the function is null"};
  const cuda::Context::Scope scope{*context_of(device)};
  return describe_kernel({device, nullptr, function, cuda::name_of(function)}, std::nullopt);
}

}  // namespace

ModuleState::ModuleState(BinaryRef loaded, gpu::Device on, cuda::Residence residence)
    : binary(std::move(loaded)), device(std::move(on)), code(load(*binary, device, residence)) {
  // Load the clock's kernel now, since loading it later would wait for whatever is running.
  if (binary->timestamps) clock_.emplace(context_of(device), code.function(timestamp_clock_kernel));
}

Time ModuleState::on_host_clock(u64 reading) {
  return Time{std::chrono::nanoseconds{static_cast<std::int64_t>(reading) + clock_->offset()}};
}

KernelRef describe_kernel(KernelState kernel, std::optional<std::string_view> kinds) {
  const cuda::Driver& api = cuda::driver();
  const cuda::Context::Scope scope{*context_of(kernel.device)};
  const auto attribute = [&](CUfunction_attribute which) {
    int value = 0;
    cuda::check(api.cuFuncGetAttribute(&value, which, kernel.function), "querying a kernel");
    return static_cast<unsigned>(value);
  };
  kernel.resources = {attribute(CU_FUNC_ATTRIBUTE_NUM_REGS),
                      attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                      attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
                      attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)};

  // This only raises the limit: each launch takes just the shared memory that it asks for.
  const std::size_t most =
      kernel.device.limits().max_shared_bytes - kernel.resources.static_shared_bytes;
  cuda::check(
      api.cuFuncSetAttribute(kernel.function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                             static_cast<int>(most)),
      "allowing a kernel its shared memory");

  std::size_t offset = 0;
  std::size_t size = 0;
  for (std::size_t i = 0;
       (!kinds || i < kinds->size()) &&
       api.cuFuncGetParamInfo(kernel.function, i, &offset, &size) == CUDA_SUCCESS;
       ++i) {
    kernel.parameters.push_back(
        {size, kinds ? ParameterKind{(*kinds)[i]} : ParameterKind::unknown});
  }
  return std::make_shared<KernelState>(std::move(kernel));
}

}  // namespace detail

namespace gpu {

Module::Module(const Binary& binary, const Device& device)
    : state_(std::make_shared<detail::ModuleState>(detail::GpuAccess::state(binary), device)) {}

Kernel Module::kernel(std::string_view name) const {
  const std::string symbol = detail::binary_of(state_->binary).mangled_name(name);
  return detail::GpuAccess::make<Kernel>(detail::describe_kernel(
      {state_->device, state_, state_->code.function(symbol.c_str()), std::string{name}},
      state_->binary->kernels.at(symbol)));
}

Kernel::Kernel(const Binary& binary, std::string_view name, const Device& device)
    : Kernel(Module{binary, device}.kernel(name)) {}

Kernel::Kernel(CUfunc_st* function, const Device& device)
    : state_(detail::borrow(function, device)) {}

}  // namespace gpu
}  // namespace ringlet

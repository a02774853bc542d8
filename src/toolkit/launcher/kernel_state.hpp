// What is behind a `gpu::Module`, a `gpu::Kernel` and a `gpu::Launch`.
#pragma once

#include <optional>
#include <ringlet/gpu/kernel.hpp>

#include "toolkit/compiler/binary.hpp"
#include "toolkit/launcher/clock_probe.hpp"
#include "toolkit/launcher/device_state.hpp"

namespace ringlet::detail {

class ModuleState {
 public:
  ModuleState(BinaryRef loaded, gpu::Device on, cuda::Residence residence = cuda::Residence::own);

  const BinaryRef binary;
  const gpu::Device device;
  const cuda::Module code;

  /// Converts a reading of the GPU's global timer. The binary must have timestamps.
  Time on_host_clock(u64 reading);

 private:
  std::optional<ClockProbe> clock_;
};

struct KernelState {
  gpu::Device device;
  std::shared_ptr<ModuleState> module;  ///< Null if the caller loaded the function itself.
  CUfunction function;
  std::string name;
  gpu::KernelResources resources{};
  std::vector<ParameterType> parameters{};  ///< Without the timestamp's hidden parameter.

  bool has_timestamps() const { return module && module->binary->timestamps; }
};

using KernelRef = std::shared_ptr<const KernelState>;

/// Fills in the kernel's resources and parameters. `kinds` has a ParameterKind for each parameter.
/// Without it, they are counted by asking for one too many, which compute-sanitizer reports as an
/// error.
KernelRef describe_kernel(KernelState kernel, std::optional<std::string_view> kinds);

struct LaunchState {
  KernelRef kernel;
  gpu::Shape shape;
  std::vector<std::string> values;

  /// Returns the pointers for an ArgumentList. The extra last one points to a null stamp.
  std::vector<const std::byte*> pointers() const;
};

/// While it lives, it keeps every kernel that this thread launches, for a graph being captured.
class KernelCollector {
 public:
  KernelCollector();
  ~KernelCollector();
  KernelCollector(const KernelCollector&) = delete;
  KernelCollector& operator=(const KernelCollector&) = delete;

  std::vector<KernelRef> kernels;

 private:
  KernelCollector* outer_;
};

}  // namespace ringlet::detail

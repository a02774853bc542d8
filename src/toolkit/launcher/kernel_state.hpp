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

  /// For a reading of the GPU's global timer. The binary must have timestamps.
  Time on_host_clock(u64 reading);

 private:
  std::optional<ClockProbe> clock_;
};

struct KernelState {
  gpu::Device device;
  std::shared_ptr<ModuleState> module;  ///< Null if the function is the caller's.
  CUfunction function;
  std::string name;
  gpu::KernelResources resources{};
  std::vector<ParameterType> parameters{};  ///< Without the timestamp's.

  bool has_timestamps() const { return module && module->binary->timestamps; }
};

using KernelRef = std::shared_ptr<const KernelState>;

/// `kinds` has a ParameterKind for each parameter. Without it they are counted by asking for one
/// too many, which compute-sanitizer reports as an error.
KernelRef describe_kernel(KernelState kernel, std::optional<std::string_view> kinds);

struct LaunchState {
  KernelRef kernel;
  gpu::Shape shape;
  std::vector<std::string> values;

  /// For an ArgumentList. The spare points to a null stamp.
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

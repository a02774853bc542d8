#pragma once

#include <optional>
#include <span>
#include <string>

#include "toolkit/cuda/driver.hpp"

namespace ringlet::detail::cuda {

/// A reference to a device's primary context, the one that the CUDA runtime and PyTorch use.
class Context {
 public:
  /// Throws BackendUnavailable if there is no such device, or it cannot be had.
  explicit Context(int ordinal);
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  int ordinal() const { return ordinal_; }
  CUcontext handle() const { return context_; }
  std::string name() const;
  int attribute(CUdevice_attribute attribute) const;
  /// 90 for sm_90.
  int architecture() const;

  /// Nothing if kernels on this device can use the whole range at that address.
  std::optional<std::string> why_unreachable(std::span<const std::byte> memory) const;

  bool is_host_memory(const std::byte* pointer) const;

  /// Gives each thread of every later kernel at least that much stack. It may wait for the kernels
  /// that are running. Throws OutOfMemory.
  void reserve_stack(std::size_t bytes) const;

  /// Lets kernels here use all of the peer's memory, if they can do so atomically. It holds one
  /// way, and stays: the application may share the context, and have come to rely on it.
  bool reach(const Context& peer) const;

  /// While it lives, the context is current. It leaves the thread as it found it.
  class Current {
   public:
    explicit Current(const Context& context) noexcept;
    ~Current();
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;

   private:
    bool pushed_;
  };

  /// The same, and the thread's calls neither fail nor spoil a capture because some thread is
  /// capturing a stream.
  class Scope : Current {
   public:
    explicit Scope(const Context& context) noexcept;
    ~Scope();

   private:
    CUstreamCaptureMode other_mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
  };

 private:
  int ordinal_;
  CUdevice device_ = 0;
  CUcontext context_ = nullptr;
};

int device_count();

/// Where 16-byte atomic loads and stores begin, among the GPUs that the toolkit supports.
inline constexpr int oldest_architecture = 75;

/// The first GPU's architecture, found without making a context. Nothing if there is no GPU, or if
/// it is older than that.
std::optional<int> native_architecture();

inline CUdeviceptr device_address(const std::byte* pointer) {
  return reinterpret_cast<CUdeviceptr>(pointer);
}

}  // namespace ringlet::detail::cuda

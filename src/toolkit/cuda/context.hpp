#pragma once

#include <optional>
#include <span>
#include <string>

#include "toolkit/cuda/driver.hpp"

namespace ringlet::detail::cuda {

/// A reference to a device's primary context, the one that the CUDA runtime and PyTorch use.
class Context {
 public:
  /// Throws BackendUnavailable if there is no such device, or the driver gives no context for it.
  explicit Context(int ordinal);
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  int ordinal() const { return ordinal_; }
  CUcontext handle() const { return context_; }
  std::string name() const;
  std::size_t memory_bytes() const;
  int attribute(CUdevice_attribute attribute) const;
  /// Returns 90 for sm_90.
  int architecture() const;
  /// Returns the host's NUMA node that is nearest to the GPU, if the driver knows one.
  std::optional<unsigned> numa_node() const;

  /// Returns why kernels on this device cannot use the whole of that memory, or nothing if they
  /// can.
  std::optional<std::string> why_unreachable(std::span<const std::byte> memory) const;

  bool is_host_memory(const std::byte* pointer) const;

  /// Gives each thread of every later kernel at least that much stack. It may wait for the kernels
  /// that are running. Throws OutOfMemory.
  void reserve_stack(std::size_t bytes) const;

  /// Lets kernels here use all of the peer's memory if they can do so atomically, and returns
  /// whether they can. The access is one-way. It is never turned off, since the application may
  /// share the context and have come to rely on it.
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

  /// Like Current, and also sets the relaxed capture mode. So the thread's calls neither fail nor
  /// spoil a capture when some thread is capturing a stream.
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

/// The oldest architecture with 16-byte atomic loads and stores that the toolkit supports.
inline constexpr int oldest_architecture = 75;

/// Returns the first GPU's architecture, without making a context. Returns nothing if there is no
/// GPU, or if it is older than `oldest_architecture`.
std::optional<int> native_architecture();

inline CUdeviceptr device_address(const std::byte* pointer) {
  return reinterpret_cast<CUdeviceptr>(pointer);
}

}  // namespace ringlet::detail::cuda

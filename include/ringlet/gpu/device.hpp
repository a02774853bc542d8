// A GPU, and streams and memory for programs that bring none of their own.
#pragma once

#include <cstddef>
#include <memory>
#include <ringlet/detail/host/gpu_access.hpp>
#include <ringlet/error.hpp>
#include <ringlet/gpu/shape.hpp>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

struct CUstream_st;

namespace ringlet::detail {
class DeviceState;
namespace cuda {
class Stream;
}
}  // namespace ringlet::detail

namespace ringlet::gpu {

/// A GPU's primary context, the one that the CUDA runtime uses. Copies share it. It need not be
/// current on the calling thread, here or anywhere in ringlet::gpu.
class Device {
 public:
  /// The first GPU. Throws BackendUnavailable with the reason if there is none.
  Device() : Device(0) {}
  explicit Device(int ordinal);

  int ordinal() const;
  std::string name() const;
  /// Such as "sm_90".
  std::string architecture() const;
  const DeviceLimits& limits() const;

  friend bool operator==(const Device&, const Device&) = default;

 private:
  friend struct detail::GpuAccess;

  std::shared_ptr<detail::DeviceState> state_;
};

/// Anybody's stream: a `cudaStream_t`, a `CUstream` or a Stream. Null is the default stream.
class StreamRef {
 public:
  StreamRef(CUstream_st* handle = nullptr) : handle_(handle) {}

  CUstream_st* handle() const { return handle_; }

 private:
  CUstream_st* handle_;
};

/// It does not synchronise with the default stream. Copies share it.
class Stream {
 public:
  explicit Stream(const Device& device = {});

  CUstream_st* handle() const;
  operator StreamRef() const { return handle(); }

  void synchronize() const;
  /// Whether all its work has finished.
  bool done() const;

 private:
  std::shared_ptr<detail::cuda::Stream> stream_;
};

}  // namespace ringlet::gpu

namespace ringlet::detail {

/// Zeroed.
std::shared_ptr<std::byte> allocate_array(const gpu::Device& device, std::size_t count,
                                          std::size_t size);
/// It has finished when it returns. Throws InvalidArgument if the sizes differ.
void copy_now(const gpu::Device& device, std::span<std::byte> to, std::span<const std::byte> from);

}  // namespace ringlet::detail

namespace ringlet::gpu {

/// An array in a GPU's memory. Copies share it. `read` and `write` wait for no stream.
template <class T>
class DeviceArray {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T> && alignof(T) <= 256);

 public:
  /// Every byte is zero.
  explicit DeviceArray(std::size_t count, const Device& device = {})
      : device_(device), memory_(detail::allocate_array(device, count, sizeof(T))), size_(count) {}
  explicit DeviceArray(std::span<const T> values, const Device& device = {})
      : DeviceArray(values.size(), device) {
    write(values);
  }

  T* data() const { return reinterpret_cast<T*>(memory_.get()); }
  std::size_t size() const { return size_; }
  std::span<T> span() const { return {data(), size_}; }

  std::vector<T> read() const {
    std::vector<T> values(size_);
    detail::copy_now(device_, std::as_writable_bytes(std::span{values}), std::as_bytes(span()));
    return values;
  }

  void write(std::span<const T> values) const {
    detail::copy_now(device_, std::as_writable_bytes(span()), std::as_bytes(values));
  }

 private:
  Device device_;
  std::shared_ptr<std::byte> memory_;
  std::size_t size_;
};

}  // namespace ringlet::gpu

/// @file
/// A GPU, and streams and memory for programs that bring none of their own.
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

/// A GPU's primary context, which is the one that the CUDA runtime uses.
///
/// Copies share the context. No call in `ringlet::gpu` needs it to be current on the calling
/// thread. See [The launcher](docs/launcher.md).
///
/// Any call in `ringlet::gpu` that reaches the CUDA driver throws OutOfMemory if the driver runs
/// out of memory, InvalidArgument if it refuses the call, and DeviceFault for any other failure.
/// @threads Any thread may use it.
class Device {
 public:
  /// Opens the first GPU.
  /// @throws BackendUnavailable if there is no usable driver or GPU. The text says why.
  Device() : Device(0) {}

  /// Opens a GPU.
  /// @param ordinal The GPU's number in CUDA's order, from 0.
  /// @throws InvalidArgument if `ordinal` is negative.
  /// @throws BackendUnavailable if there is no usable driver, or no such GPU.
  explicit Device(int ordinal);

  /// Returns the GPU's number in CUDA's order.
  int ordinal() const;
  /// Returns the GPU's product name.
  std::string name() const;
  /// Returns the GPU's architecture, such as `sm_90`.
  std::string architecture() const;
  /// Returns the GPU's limits on launches.
  const DeviceLimits& limits() const;

  /// Returns whether both are the same GPU.
  friend bool operator==(const Device&, const Device&) = default;

 private:
  friend struct detail::GpuAccess;

  std::shared_ptr<detail::DeviceState> state_;
};

/// Refers to a `cudaStream_t`, a `CUstream` or a Stream, without owning it.
class StreamRef {
 public:
  /// Refers to the stream `handle`. Null means the default stream.
  StreamRef(CUstream_st* handle = nullptr) : handle_(handle) {}

  /// Returns the stream as a `cudaStream_t` or a `CUstream`.
  CUstream_st* handle() const { return handle_; }

 private:
  CUstream_st* handle_;
};

/// Owns a CUDA stream that does not synchronise with the default stream. Copies share the stream.
/// @threads Any thread may use it.
class Stream {
 public:
  /// Creates a stream.
  /// @param device The stream's GPU.
  explicit Stream(const Device& device = {});

  /// Returns the stream as a `cudaStream_t` or a `CUstream`.
  CUstream_st* handle() const;
  /// Converts to a reference, which does not keep the stream alive.
  operator StreamRef() const { return handle(); }

  /// Blocks until all the stream's work has finished.
  /// @throws DeviceFault if the GPU has faulted.
  void synchronize() const;
  /// Returns whether all the stream's work has finished, without blocking.
  /// @throws DeviceFault if the GPU has faulted.
  bool done() const;

 private:
  std::shared_ptr<detail::cuda::Stream> stream_;
};

}  // namespace ringlet::gpu

namespace ringlet::detail {

/// Allocates `count` elements of `size` bytes on the GPU, and zeroes them.
std::shared_ptr<std::byte> allocate_array(const gpu::Device& device, std::size_t count,
                                          std::size_t size);
/// Copies, and waits until the copy has finished. Throws InvalidArgument if the sizes differ.
void copy_now(const gpu::Device& device, std::span<std::byte> to, std::span<const std::byte> from);

}  // namespace ringlet::detail

namespace ringlet::gpu {

/// Owns an array in a GPU's memory. Copies share the memory, and the last one frees it.
///
/// `read` and `write` do not wait for any stream, so first wait for the kernels that use the array.
/// @code
/// ringlet::gpu::DeviceArray<float> x{std::vector{1.0f, 2.0f, 3.0f}};
/// kernel.launch(stream, shape, x.data(), x.size()).wait();
/// std::vector<float> result = x.read();
/// @endcode
/// @tparam T The element type: trivially copyable, not const, and aligned to at most 256 bytes.
/// @threads Any thread may use it.
template <class T>
class DeviceArray {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T> && alignof(T) <= 256);

 public:
  /// Allocates an array whose every byte is zero.
  /// @param count The number of elements.
  /// @param device The GPU that holds the array.
  /// @throws OutOfMemory if the GPU has no room for it.
  explicit DeviceArray(std::size_t count, const Device& device = {})
      : device_(device), memory_(detail::allocate_array(device, count, sizeof(T))), size_(count) {}

  /// Allocates an array, and copies values into it from the host.
  /// @param values The initial elements.
  /// @param device The GPU that holds the array.
  /// @throws OutOfMemory if the GPU has no room for it.
  explicit DeviceArray(std::span<const T> values, const Device& device = {})
      : DeviceArray(values.size(), device) {
    write(values);
  }

  /// Returns the device pointer, which the host must not dereference.
  T* data() const { return reinterpret_cast<T*>(memory_.get()); }
  /// Returns the number of elements.
  std::size_t size() const { return size_; }
  /// Returns the device pointer and the size as a span, which the host must not dereference.
  std::span<T> span() const { return {data(), size_}; }

  /// Copies the whole array to the host, and returns the copy.
  std::vector<T> read() const {
    std::vector<T> values(size_);
    detail::copy_now(device_, std::as_writable_bytes(std::span{values}), std::as_bytes(span()));
    return values;
  }

  /// Overwrites the whole array, and returns when the copy has finished.
  /// @param values The new elements.
  /// @throws InvalidArgument unless there are exactly `size()` values.
  void write(std::span<const T> values) const {
    detail::copy_now(device_, std::as_writable_bytes(span()), std::as_bytes(values));
  }

 private:
  Device device_;
  std::shared_ptr<std::byte> memory_;
  std::size_t size_;
};

}  // namespace ringlet::gpu

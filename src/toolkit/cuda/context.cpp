#include "toolkit/cuda/context.hpp"

#include <fmt/format.h>

#include <array>
#include <ringlet/error.hpp>

namespace ringlet::detail::cuda {
namespace {

CUdevice device_at(int ordinal) {
  const int count = device_count();
  if (ordinal >= count) {
    throw BackendUnavailable{fmt::format("there is no GPU {}: the driver sees {}", ordinal, count)};
  }
  CUdevice device = 0;
  check(driver().cuDeviceGet(&device, ordinal), "opening the GPU");
  return device;
}

int attribute_of(CUdevice device, CUdevice_attribute attribute) {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, attribute, device), "querying the GPU");
  return value;
}

int architecture_of(CUdevice device) {
  return attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
         attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

template <class T>
std::optional<T> pointer_attribute(CUpointer_attribute attribute, CUdeviceptr pointer) {
  T value{};
  if (driver().cuPointerGetAttribute(&value, attribute, pointer) != CUDA_SUCCESS) return {};
  return value;
}

}  // namespace

int device_count() {
  int count = 0;
  check(driver().cuDeviceGetCount(&count), "counting the GPUs");
  return count;
}

Context::Context(int ordinal) : ordinal_(ordinal), device_(device_at(ordinal)) {
  if (const CUresult result = driver().cuDevicePrimaryCtxRetain(&context_, device_)) {
    throw BackendUnavailable{fmt::format("GPU {} gave no context: {}", ordinal, describe(result))};
  }
}

Context::~Context() { driver().cuDevicePrimaryCtxRelease(device_); }

std::string Context::name() const {
  std::array<char, 256> name{};
  check(driver().cuDeviceGetName(name.data(), name.size(), device_), "querying the GPU");
  return name.data();
}

std::size_t Context::memory_bytes() const {
  std::size_t bytes = 0;
  check(driver().cuDeviceTotalMem(&bytes, device_), "querying the GPU");
  return bytes;
}

int Context::attribute(CUdevice_attribute attribute) const {
  return attribute_of(device_, attribute);
}

std::optional<unsigned> Context::numa_node() const {
  const int node = attribute(CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID);
  return node >= 0 ? std::optional{static_cast<unsigned>(node)} : std::nullopt;
}

int Context::architecture() const { return architecture_of(device_); }

std::optional<std::string> Context::why_unreachable(std::span<const std::byte> memory) const {
  const Scope scope{*this};
  const CUdeviceptr at = device_address(memory.data());
  if (pointer_attribute<CUdeviceptr>(CU_POINTER_ATTRIBUTE_DEVICE_POINTER, at) != at) {
    return fmt::format("the pointer is neither pinned memory nor memory that GPU {} can reach",
                       ordinal_);
  }
  const auto start = pointer_attribute<CUdeviceptr>(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, at);
  const auto size = pointer_attribute<std::size_t>(CU_POINTER_ATTRIBUTE_RANGE_SIZE, at);
  if (start && size && memory.size() > *start + *size - at) {
    return fmt::format("{} bytes were given, but the allocation ends after {}", memory.size(),
                       *start + *size - at);
  }
  return std::nullopt;
}

bool Context::is_host_memory(const std::byte* pointer) const {
  const Scope scope{*this};
  return pointer_attribute<unsigned>(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, device_address(pointer)) ==
         CU_MEMORYTYPE_HOST;
}

void Context::reserve_stack(std::size_t bytes) const {
  const Scope scope{*this};
  std::size_t present = 0;
  check(driver().cuCtxGetLimit(&present, CU_LIMIT_STACK_SIZE), "querying the stack's size");
  if (present >= bytes) return;
  check(driver().cuCtxSetLimit(CU_LIMIT_STACK_SIZE, bytes),
        fmt::format("reserving {} bytes of stack for each thread, as Options::recursion_bytes asks",
                    bytes));
}

bool Context::reach(const Context& peer) const {
  // The driver refuses a context as its own peer.
  if (peer.context_ == context_) return true;
  int possible = 0;
  check(driver().cuDeviceCanAccessPeer(&possible, device_, peer.device_), "querying peer access");
  // CUDA promises that all allocations become accessible only within a major compute capability.
  if (possible == 0 || architecture() / 10 != peer.architecture() / 10) return false;
  // Without native atomics, CUDA does not promise that a slot's 16 bytes arrive whole.
  int atomic = 0;
  check(driver().cuDeviceGetP2PAttribute(&atomic, CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED,
                                         device_, peer.device_),
        "querying peer access");
  if (atomic == 0) return false;
  const Scope scope{*this};
  const CUresult result = driver().cuCtxEnablePeerAccess(peer.context_, 0);
  if (result == CUDA_ERROR_TOO_MANY_PEERS || result == CUDA_ERROR_PEER_ACCESS_UNSUPPORTED)
    return false;
  if (result != CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED) check(result, "enabling peer access");
  return true;
}

// A failed push is not reported here: the call that needs the context then fails, and reports it.
Context::Current::Current(const Context& context) noexcept {
  CUcontext current = nullptr;
  driver().cuCtxGetCurrent(&current);
  pushed_ =
      current != context.context_ && driver().cuCtxPushCurrent(context.context_) == CUDA_SUCCESS;
}

Context::Current::~Current() {
  CUcontext popped = nullptr;
  if (pushed_) driver().cuCtxPopCurrent(&popped);
}

Context::Scope::Scope(const Context& context) noexcept : Current(context) {
  driver().cuThreadExchangeStreamCaptureMode(&other_mode_);
}

Context::Scope::~Scope() { driver().cuThreadExchangeStreamCaptureMode(&other_mode_); }

std::optional<int> native_architecture() {
  try {
    const int architecture = architecture_of(device_at(0));
    return architecture >= oldest_architecture ? std::optional{architecture} : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace ringlet::detail::cuda

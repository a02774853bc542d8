#include "cuda/handles.hpp"

#include <fmt/core.h>

#include <cstring>

namespace ringlet::detail::cuda {

Module::Module(ContextRef context, const std::string& cubin) : Owned(std::move(context)) {
  const Context::Scope scope{this->context()};
  check(driver().cuModuleLoadData(out(), cubin.data()), "loading a cubin");
}

CUfunction Module::function(const char* name) const {
  const Context::Scope scope{context()};
  CUfunction function = nullptr;
  check(driver().cuModuleGetFunction(&function, handle(), name), fmt::format("loading {}", name));
  return function;
}

Stream::Stream(ContextRef context) : Owned(std::move(context)) {
  const Context::Scope scope{this->context()};
  check(driver().cuStreamCreate(out(), CU_STREAM_NON_BLOCKING), "creating a stream");
}

void Stream::copy(std::span<std::byte> to, const std::byte* from) const {
  if (to.empty()) return;
  const Context::Scope scope{context()};
  check(
      driver().cuMemcpyAsync(device_address(to.data()), device_address(from), to.size(), handle()),
      "copying memory");
}

void Stream::zero(std::span<std::byte> memory) const {
  if (memory.empty()) return;
  const Context::Scope scope{context()};
  check(driver().cuMemsetD8Async(device_address(memory.data()), 0, memory.size(), handle()),
        "clearing memory");
}

void Stream::synchronize() const {
  const Context::Scope scope{context()};
  check(driver().cuStreamSynchronize(handle()), "waiting for a stream");
}

Event::Event(ContextRef context) : Owned(std::move(context)) {
  const Context::Scope scope{this->context()};
  check(driver().cuEventCreate(out(), CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING),
        "creating an event");
}

void Event::record(const Stream& stream) const {
  const Context::Scope scope{context()};
  check(driver().cuEventRecord(handle(), stream.handle()), "recording an event");
}

bool Event::happened() const {
  const Context::Scope scope{context()};
  const CUresult result = driver().cuEventQuery(handle());
  if (result != CUDA_ERROR_NOT_READY) check(result, "querying an event");
  return result == CUDA_SUCCESS;
}

void Event::synchronize() const {
  const Context::Scope scope{context()};
  check(driver().cuEventSynchronize(handle()), "waiting for a kernel");
}

Memory allocate_device(const ContextRef& context, std::size_t bytes, std::string_view purpose) {
  const Context::Scope scope{*context};
  CUdeviceptr address = 0;
  check(driver().cuMemAlloc(&address, std::max<std::size_t>(bytes, 1)),
        fmt::format("allocating {} bytes of device memory for {}", bytes, purpose));
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver gives addresses as integers
  return {reinterpret_cast<std::byte*>(address), [context](std::byte* data) {
            const Context::Scope freeing{*context};
            driver().cuMemFree(device_address(data));
          }};
}

Memory allocate_pinned(const ContextRef& context, std::size_t bytes, std::string_view purpose) {
  const Context::Scope scope{*context};
  void* address = nullptr;
  check(driver().cuMemHostAlloc(&address, bytes,
                                CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP),
        fmt::format("allocating {} bytes of pinned memory for {}", bytes, purpose));
  std::memset(address, 0, bytes);
  return {static_cast<std::byte*>(address), [context](std::byte* data) {
            const Context::Scope freeing{*context};
            driver().cuMemFreeHost(data);
          }};
}

}  // namespace ringlet::detail::cuda

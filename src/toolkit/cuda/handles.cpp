#include "toolkit/cuda/handles.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>

#include <cstring>

#include "support/numa.hpp"
#include "support/type_name.hpp"

namespace ringlet::detail::cuda {
namespace {

/// Loads each cubin once for the process. A CUlibrary belongs to no context, and outlasts them all.
CUlibrary lasting_library(const std::string& cubin) {
  static std::mutex mutex;
  static auto& libraries = *new std::map<std::string, CUlibrary>;
  const std::lock_guard lock{mutex};
  auto& [image, library] = *libraries.try_emplace(cubin).first;
  if (library == nullptr) {
    check(driver().cuLibraryLoadData(&library, image.data(), nullptr, nullptr, 0, nullptr, nullptr,
                                     0),
          "loading a cubin");
  }
  return library;
}

}  // namespace

Module::Module(ContextRef context, const std::string& cubin, Residence residence)
    : Owned(std::move(context)) {
  const Context::Scope scope{this->context()};
  check(residence == Residence::own
            ? driver().cuModuleLoadData(out(), cubin.data())
            : driver().cuLibraryGetModule(&lasting_, lasting_library(cubin)),
        "loading a cubin");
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

bool Stream::done() const {
  const Context::Scope scope{context()};
  const CUresult result = driver().cuStreamQuery(handle());
  if (result != CUDA_ERROR_NOT_READY) check(result, "querying a stream");
  return result == CUDA_SUCCESS;
}

Event::Event(ContextRef context, EventUse use) : Owned(std::move(context)) {
  const Context::Scope scope{this->context()};
  check(driver().cuEventCreate(out(), static_cast<unsigned>(use)), "creating an event");
}

void Event::record(CUstream stream) const {
  const Context::Current current{context()};
  check(driver().cuEventRecord(handle(), stream), "recording an event");
}

void Event::precede(CUstream stream) const {
  const Context::Current current{context()};
  check(driver().cuStreamWaitEvent(stream, handle(), 0), "making a stream wait");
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

Duration Event::since(const Event& earlier) const {
  const Context::Scope scope{context()};
  float milliseconds = 0;
  check(driver().cuEventElapsedTime(&milliseconds, earlier.handle(), handle()), "timing a launch");
  return std::chrono::duration<double, std::milli>{milliseconds};
}

Graph::Graph(ContextRef context) : Owned(std::move(context)) {
  const Context::Scope scope{this->context()};
  check(driver().cuGraphCreate(out(), 0), "creating a graph");
}

std::vector<CUgraphNode> Graph::nodes() const {
  const Context::Scope scope{context()};
  std::size_t count = 0;
  check(driver().cuGraphGetNodes(handle(), nullptr, &count), "reading a graph");
  std::vector<CUgraphNode> nodes(count);
  if (count != 0)
    check(driver().cuGraphGetNodes(handle(), nodes.data(), &count), "reading a graph");
  return nodes;
}

GraphExec::GraphExec(ContextRef context, const Graph& graph) : Owned(std::move(context)) {
  const Context::Scope scope{this->context()};
  const CUresult result = driver().cuGraphInstantiateWithFlags(out(), graph.handle(), 0);
  check(result, result == CUDA_ERROR_NOT_SUPPORTED
                    ? "instantiating a graph; one that allocates memory or has conditional nodes "
                      "can have only one instance at a time"
                    : "instantiating a graph");
}

std::string name_of(CUfunction function) {
  const char* symbol = nullptr;
  check(driver().cuFuncGetName(&symbol, function), "querying a kernel");
  return demangle_symbol(symbol);
}

CUgraph capturing_graph(CUstream stream) {
  CUstreamCaptureStatus status{};
  CUgraph graph = nullptr;
  check(
      driver().cuStreamGetCaptureInfo(stream, &status, nullptr, &graph, nullptr, nullptr, nullptr),
      "querying a stream");
  return status == CU_STREAM_CAPTURE_STATUS_ACTIVE ? graph : nullptr;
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
  const NumaPreference near_gpu{context->numa_node()};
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

AddressRange::AddressRange(ContextRef context, std::size_t bytes) : context_(std::move(context)) {
  const Context::Scope scope{*context_};
  kind_.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  kind_.location = {CU_MEM_LOCATION_TYPE_DEVICE, context_->ordinal()};
  const std::string doing = fmt::format("reserving {} bytes of device addresses", bytes);
  check(driver().cuMemGetAllocationGranularity(&granularity_, &kind_,
                                               CU_MEM_ALLOC_GRANULARITY_RECOMMENDED),
        doing);
  reserved_ = rounded(bytes);
  check(driver().cuMemAddressReserve(&start_, reserved_, 0, 0, 0), doing);
}

AddressRange::~AddressRange() {
  const Context::Scope scope{*context_};
  if (size_ != 0) driver().cuMemUnmap(start_, size_);
  driver().cuMemAddressFree(start_, reserved_);
}

std::byte* AddressRange::data() const {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver gives addresses as integers
  return reinterpret_cast<std::byte*>(start_);
}

void AddressRange::extend(std::size_t bytes, std::string_view purpose) {
  const Context::Scope scope{*context_};
  const Driver& api = driver();
  const std::size_t added = rounded(bytes);
  const std::string doing =
      fmt::format("allocating {} bytes of device memory for {}", bytes, purpose);
  CUmemGenericAllocationHandle memory = 0;
  check(api.cuMemCreate(&memory, added, &kind_, 0), doing);
  const CUresult mapped = api.cuMemMap(start_ + size_, added, 0, memory, 0);
  // The mapping keeps the memory.
  api.cuMemRelease(memory);
  check(mapped, doing);
  const CUmemAccessDesc access{kind_.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  const CUresult allowed = api.cuMemSetAccess(start_ + size_, added, &access, 1);
  if (allowed != CUDA_SUCCESS) api.cuMemUnmap(start_ + size_, added);
  check(allowed, doing);
  size_ += added;
}

std::size_t AddressRange::rounded(std::size_t bytes) const {
  return (bytes + granularity_ - 1) / granularity_ * granularity_;
}

}  // namespace ringlet::detail::cuda

#include <cuda.h>

#include <memory>

#include "foreign/calls.hpp"
#include "foreign/cuda_check.hpp"

namespace foreign {
namespace {

constexpr const char* empty_module =
    ".version 8.0\n.target sm_75\n.address_size 64\n.entry k() { ret; }";

/// Each instance is a kernel of its own, and so is loaded on its own first launch.
template <int Value>
__global__ void store(int* to) {
  *to = Value;
}

__global__ void store_from_deep_stack(int* to, int index) {
  volatile int stack[8192];
  for (int i = 0; i < 8192; i += 64) stack[i] = i;
  *to = stack[index];
}

template <class Function>
Function* driver_function(const char* name) {
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &function, CUDA_VERSION, cudaEnableDefault));
  return reinterpret_cast<Function*>(function);
}

void check_driver(CUresult result) {
  if (result != CUDA_SUCCESS) throw std::runtime_error{"driver error " + std::to_string(result)};
}

/// What the calls hand to each other.
struct Bench {
  Bench() {
    check(cudaMallocHost(&result, sizeof *result));
    new_stream();
  }
  ~Bench() {
    for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
    cudaFreeHost(result);
  }

  void new_stream() {
    check(cudaStreamCreateWithFlags(&streams.emplace_back(), cudaStreamNonBlocking));
  }

  template <class... Rest>
  void expect(int value, void (*kernel)(int*, Rest...), Rest... rest) {
    *result = 0;
    kernel<<<1, 1, 0, streams.back()>>>(result, rest...);
    check(cudaGetLastError());
    check(cudaStreamSynchronize(streams.back()));
    if (*result != value) throw std::runtime_error{"a foreign kernel gave a wrong result"};
  }

  int* result = nullptr;
  std::byte* memory = nullptr;
  CUmodule module = nullptr;
  std::vector<cudaStream_t> streams;
};

}  // namespace

std::size_t free_device_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  return free;
}

void start_runtime() { check(cudaFree(nullptr)); }

std::vector<Call> blocking_calls() {
  const auto b = std::make_shared<Bench>();
  const auto nothing = [] {};
  const auto load = driver_function<decltype(cuModuleLoadData)>("cuModuleLoadData");
  const auto find = driver_function<decltype(cuModuleGetFunction)>("cuModuleGetFunction");
  const auto unload = driver_function<decltype(cuModuleUnload)>("cuModuleUnload");
  const auto load_module = [=] {
    CUfunction kernel = nullptr;
    check_driver(load(&b->module, empty_module));
    check_driver(find(&kernel, b->module, "k"));
  };
  const auto unload_module = [=] { check_driver(unload(b->module)); };

  return {
      {"cudaFree", [b] { check(cudaMalloc(&b->memory, 64 << 20)); },
       [b] { check(cudaFree(b->memory)); }},
      {"cudaFreeHost", [b] { check(cudaMallocHost(&b->memory, 8 << 20)); },
       [b] { check(cudaFreeHost(b->memory)); }},
      {"cudaDeviceSynchronize", nothing, [] { check(cudaDeviceSynchronize()); }},
      // Loaded once beforehand, so that starting the driver's PTX compiler is not counted as
      // waiting.
      {"cuModuleLoadData", [=] { load_module(), unload_module(); }, load_module},
      {"cuModuleUnload", nothing, unload_module},
      {"a lazily loaded kernel", [b] { b->expect(1, store<1>); }, [b] { b->expect(2, store<2>); }},
      {"a kernel with a deep stack", nothing, [b] { b->expect(128, store_from_deep_stack, 128); }},
      {"40 new streams", nothing,
       [b] {
         for (int i = 0; i < 40; ++i) {
           b->new_stream();
           b->expect(1, store<1>);
         }
       }},
  };
}

}  // namespace foreign

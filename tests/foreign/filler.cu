#include <chrono>
#include <thread>

#include "foreign/calls.hpp"
#include "foreign/cuda_check.hpp"

namespace foreign {
namespace {

__global__ void count_slowly(unsigned* blocks) {
  __nanosleep(200'000);
  if (threadIdx.x == 0) atomicAdd(blocks, 1);
}

int attribute(cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, 0));
  return value;
}

void await(cudaStream_t stream) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{20};
  while (cudaStreamQuery(stream) == cudaErrorNotReady) {
    if (std::chrono::steady_clock::now() > deadline)
      throw std::runtime_error{"a foreign kernel starved"};
    std::this_thread::sleep_for(std::chrono::microseconds{100});
  }
  check(cudaStreamSynchronize(stream));
}

}  // namespace

void fill_the_chip() {
  const auto sms = static_cast<unsigned>(attribute(cudaDevAttrMultiProcessorCount));
  const int shared = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  check(cudaFuncSetAttribute(count_slowly, cudaFuncAttributeMaxDynamicSharedMemorySize, shared));
  cudaStream_t stream = nullptr;
  unsigned* blocks = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaMalloc(&blocks, sizeof *blocks));
  check(cudaMemsetAsync(blocks, 0, sizeof *blocks, stream));

  constexpr unsigned waves = 20;
  count_slowly<<<waves * sms, 1024, shared, stream>>>(blocks);
  await(stream);
  void* arguments[] = {&blocks};
  check(cudaLaunchCooperativeKernel(count_slowly, sms, 1024, arguments, shared, stream));
  await(stream);

  unsigned counted = 0;
  check(cudaMemcpy(&counted, blocks, sizeof counted, cudaMemcpyDeviceToHost));
  check(cudaFree(blocks));
  check(cudaStreamDestroy(stream));
  if (counted != (waves + 1) * sms)
    throw std::runtime_error{"a foreign kernel gave a wrong result"};
}

}  // namespace foreign

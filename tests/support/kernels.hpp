// Ordinary kernels, for the launcher, graphs and pipelines.
#pragma once

#include "support/gpu.hpp"

namespace test {

inline constexpr const char* kernel_source = R"(
#include <cooperative_groups.h>

size_t thread_index() { return blockIdx.x * size_t{blockDim.x} + threadIdx.x; }

__global__ void affine(unsigned* to, const unsigned* from, unsigned n, unsigned times, unsigned plus) {
  if (const size_t i = thread_index(); i < n) to[i] = from[i] * times + plus;
}

__global__ void add(unsigned* to, const unsigned* a, const unsigned* b) { *to = *a + *b; }

__global__ void visit(unsigned* visits, size_t width, size_t height, size_t depth) {
  const size_t x = thread_index();
  const size_t y = blockIdx.y * size_t{blockDim.y} + threadIdx.y;
  const size_t z = blockIdx.z * size_t{blockDim.z} + threadIdx.z;
  if (x < width && y < height && z < depth) atomicAdd(&visits[(z * height + y) * width + x], 1);
}

struct Mixed { char c; double d; short s[3]; };
__global__ void mixed(double* to, char c, Mixed m, float f, long l) { *to = c + m.c + m.d + m.s[2] + f + l; }

__global__ void __launch_bounds__(128) reverse(unsigned* values, unsigned n) {
  extern __shared__ unsigned held[];
  for (unsigned i = threadIdx.x; i < n; i += blockDim.x) held[i] = values[i];
  __syncthreads();
  for (unsigned i = threadIdx.x; i < n; i += blockDim.x) values[i] = held[n - 1 - i];
}

// Each block reads what all the others wrote.
__global__ void census(unsigned* count, unsigned* seen) {
  if (threadIdx.x == 0) atomicAdd(count, 1);
  cooperative_groups::this_grid().sync();
  if (threadIdx.x == 0) seen[blockIdx.x] = *static_cast<volatile unsigned*>(count);
}

__global__ void late_store(unsigned* to, unsigned value, unsigned milliseconds) {
  const auto now = [] { size_t t; asm volatile("mov.u64 %0, %globaltimer;" : "=l"(t)); return t; };
  for (const size_t start = now(); now() - start < milliseconds * size_t{1000000};) {}
  *to = value;
}

__device__ unsigned calls;
__global__ void count_call() { ++calls; }
__global__ void read_calls(unsigned* to) { *to = calls; }
)";

inline gpu::Kernel kernel(const char* name) {
  static const gpu::Module loaded = module_of(kernel_source);
  return loaded.kernel(name);
}

using Numbers = gpu::DeviceArray<unsigned>;

inline Numbers numbers(std::initializer_list<unsigned> values) {
  return Numbers{std::span{values}};
}

/// to = from * times + plus.
inline gpu::Launch affine(const Numbers& to, const Numbers& from, unsigned times, unsigned plus) {
  const gpu::Kernel step = kernel("affine");
  return step.bind(step.shape_for({to.size()}), to.data(), from.data(),
                   static_cast<unsigned>(to.size()), times, plus);
}

inline gpu::Launch late_store(const Numbers& to, unsigned value, unsigned milliseconds) {
  return kernel("late_store").bind({}, to.data(), value, milliseconds);
}

}  // namespace test

#include <array>
#include <utility>

#include "foreign/cuda_check.hpp"
#include "foreign/kernels.hpp"

namespace foreign {
namespace {

__global__ void increment(unsigned* value) { ++*value; }

template <int N>
__global__ void twice(unsigned* value) {
  *value *= 2;
}

template <int... N>
auto doublers(std::integer_sequence<int, N...> /*numbers*/) {
  return std::array<void (*)(unsigned*), sizeof...(N)>{twice<N>...};
}

}  // namespace

CUfunc_st* increment_kernel() {
  cudaFunction_t function = nullptr;
  check(cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(increment)));
  return function;
}

void double_with_unloaded_kernel(CUstream_st* stream, unsigned* value) {
  static std::size_t used = 0;
  doublers(std::make_integer_sequence<int, 16>{}).at(used++)<<<1, 1, 0, stream>>>(value);
  check(cudaGetLastError());
}

}  // namespace foreign

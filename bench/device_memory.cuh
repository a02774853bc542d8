#pragma once

#include <memory>

#include "foreign/cuda_check.hpp"

namespace bench::baseline {

using foreign::check;

template <class T>
using Owned = std::unique_ptr<T[], cudaError_t (*)(void*)>;

template <class T>
Owned<T> on_device(std::size_t count) {
  T* data = nullptr;
  check(cudaMalloc(&data, count * sizeof(T)));
  check(cudaMemset(data, 0, count * sizeof(T)));
  return {data, cudaFree};
}

}  // namespace bench::baseline

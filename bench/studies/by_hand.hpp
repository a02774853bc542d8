#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <ringlet/gpu.hpp>
#include <span>

#include "batch_slots.hpp"
#include "children.hpp"
#include "foreign/cuda_check.hpp"
#include "generator/sources.hpp"

namespace bench {

/// One of those in kernels.cuh.
inline ringlet::gpu::Kernel hand_written(std::string_view name) {
  static const ringlet::gpu::Binary binary = [] {
    using namespace ringlet::detail;
    const ActorSources sources =
        collect_sources({source_file("studies/kernels.cuh")}, {RINGLET_ACTOR_HEADERS});
    return ringlet::gpu::Compiler{}.compile(
        request_for(sources, "by_hand.cu", include_lines(sources), {}));
  }();
  return {binary, name};
}

template <class T>
class Pinned {
 public:
  explicit Pinned(std::size_t count) : size_(count) {
    void* data = nullptr;
    foreign::check(cudaMallocHost(&data, count * sizeof(T)));
    memory_.reset(static_cast<T*>(data));
    std::uninitialized_value_construct_n(memory_.get(), count);
  }

  T* data() const { return memory_.get(); }
  std::span<T> span() const { return {data(), size_}; }
  T& operator[](std::size_t i) const { return data()[i]; }

 private:
  std::unique_ptr<T, cudaError_t (*)(void*)> memory_{nullptr, cudaFreeHost};
  std::size_t size_;
};

}  // namespace bench

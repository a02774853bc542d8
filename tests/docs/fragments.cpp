// Gives each fragment of the docs what it takes for granted. It is compiled and never run.
#include <cassert>
#include <cstring>
#include <iostream>
#include <ringlet/containers.hpp>
#include <ringlet/dynamic.hpp>
#include <ringlet/random.hpp>
#include <ringlet/testing.hpp>

#include "../../examples/counter/counter.hpp"

#ifndef RINGLET_DETAIL_CPU_ONLY
#include <ringlet/gpu.hpp>
#endif
#if __has_include(<cublas_v2.h>)
#include <cublas_v2.h>
#endif

namespace docs {

using ringlet::Group;
using ringlet::System;

struct Deposit {
  std::int64_t amount;
};
struct Price {
  int item;
};
struct Fill {};
struct Go {};
struct Step {
  int number;
};
struct Filled {
  ringlet::Buffer<float> buffer;
};

struct Auditor {
  void on(Filled filled);
};
RINGLET_ACTOR(Auditor, Filled);

struct Pricer {
  static constexpr ringlet::Traits traits{.team = ringlet::TeamSize::dedicated};
  double on(Price price);
};
RINGLET_ACTOR(Pricer, Price);

struct Cell {
  static constexpr ringlet::Traits traits{.phases = true};
  void on(Step step);
};
RINGLET_ACTOR(Cell, Step);

template <class T, int Taps>
struct Fir {
  void on(T sample);
};
RINGLET_ACTOR(Fir<float, 8>, float);

struct WithTraits {
#include "actors.1.inc"
};
#include "actors.2.inc"
#include "containers.1.inc"
#include "event-time.1.inc"
#include "lifecycle.1.inc"
#include "lifecycle.2.inc"
#include "messagepack.1.inc"
#include "pipelines.1.inc"
#include "reductions.2.inc"
#include "reductions.3.inc"
#include "state.1.inc"
#include "state.2.inc"
#include "teams.1.inc"
#include "timelines.1.inc"
#include "timers.1.inc"
#include "topics.2.inc"
RINGLET_ACTOR(Stepper, Go, ringlet::Answer<ringlet::GraphDone>);

struct Logged {
  std::size_t counter;
  Add add;
};

void with_their_own_systems(const std::filesystem::path& path, const std::vector<Logged>& log) {
  // clang-format off
  {
#include "checkpoints.1.inc"
#include "checkpoints.2.inc"
  }
  {
#include "nodes.1.inc"
  }
  {
#include "system.1.inc"
  }
#include "testing.1.inc"
#include "testing.2.inc"
  // clang-format on
}

void in_event_time(System& system) {
#include "event-time.1.host.inc"
}

void with_a_system(System& system, Group<Counter> counters, ringlet::Ref<Desk> desk,
                   Group<Cell> cells) {
#include "containers.1.host.inc"
#include "faults.1.inc"
#include "lifecycle.1.host.inc"
#include "lifecycle.2.host.inc"
#include "messagepack.1.host.inc"
#include "observability.1.inc"
#include "observability.2.inc"
#include "reductions.1.inc"
#include "reductions.2.host.inc"
#include "reloading.1.inc"
#include "sending.1.inc"
#include "sending.2.inc"
#include "sending.3.inc"
#include "sending.4.inc"
#include "state.1.host.inc"
#include "state.2.host.inc"
#include "teams.2.inc"
#include "timelines.1.host.inc"
#include "topics.1.inc"
#include "topics.2.host.inc"
}

#ifndef RINGLET_DETAIL_CPU_ONLY
namespace gpu = ringlet::gpu;
using Floats = gpu::DeviceArray<float>;

void compiling(const std::vector<float>& xs, const std::vector<float>& ys,
               const gpu::DeviceArray<std::uint8_t>& pixels, const Floats& values,
               const Floats& means) {
#include "compiler.1.inc"
#include "compiler.2.inc"

#include "launcher.1.inc"

#include "graphs.3.inc"
}

void building(const gpu::Kernel& blur, const gpu::Shape& shape, const gpu::Shape& other_shape,
              const gpu::Stream& stream, const Floats& image, const Floats& sums,
              std::vector<float>& pixels, std::vector<float>& result) {
#include "graphs.1.inc"
}

#if __has_include(<cublas_v2.h>)
void capturing(cublasHandle_t handle, int n, float factor, float* x) {
#include "graphs.2.inc"
}
#endif

struct Slot {
  ringlet::Future<void> released;
  float* data;
  ringlet::Buffer<float> buffer;
};

void streaming(System& system, const gpu::Stream& stream, const gpu::Kernel& fill,
               const gpu::Shape& shape, std::span<Slot> slots, ringlet::Ref<Auditor> actor,
               std::size_t frames) {
#include "pipelines.2.inc"
}

void from_columns(System& system, const gpu::Stream& stream, const gpu::Kernel& fill,
                  const gpu::Kernel& use, const gpu::Shape& shape, Group<Counter> counters) {
#include "pipelines.3.inc"
}
#endif

void by_descriptor() {
#include "dynamic.1.inc"
}

}  // namespace docs

// Takes the place of gpu_build.cpp in a build without CUDA.
#include "generator/gpu_build.hpp"

namespace ringlet::detail {

void list_for_gpu(BuiltActors& /*built*/, const GpuTargets& /*targets*/) {}

void compile_for_gpu(BuiltActors& /*built*/, const GpuTargets& /*targets*/) {}

}  // namespace ringlet::detail

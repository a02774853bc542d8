#pragma once

#include <cuda.h>

#include <string>
#include <string_view>

#define RINGLET_DRIVER_FUNCTIONS(X)              \
  X(cuInit)                                      \
  X(cuDriverGetVersion)                          \
  X(cuGetErrorName)                              \
  X(cuGetErrorString)                            \
  X(cuDeviceGetCount)                            \
  X(cuDeviceGet)                                 \
  X(cuDeviceGetName)                             \
  X(cuDeviceGetAttribute)                        \
  X(cuDevicePrimaryCtxRetain)                    \
  X(cuDevicePrimaryCtxRelease)                   \
  X(cuCtxPushCurrent)                            \
  X(cuCtxPopCurrent)                             \
  X(cuThreadExchangeStreamCaptureMode)           \
  X(cuModuleLoadData)                            \
  X(cuModuleUnload)                              \
  X(cuModuleGetFunction)                         \
  X(cuMemAlloc)                                  \
  X(cuMemFree)                                   \
  X(cuMemHostAlloc)                              \
  X(cuMemFreeHost)                               \
  X(cuMemcpyAsync)                               \
  X(cuMemsetD8Async)                             \
  X(cuPointerGetAttribute)                       \
  X(cuStreamCreate)                              \
  X(cuStreamDestroy)                             \
  X(cuStreamSynchronize)                         \
  X(cuEventCreate)                               \
  X(cuEventDestroy)                              \
  X(cuEventRecord)                               \
  X(cuEventQuery)                                \
  X(cuFuncSetAttribute)                          \
  X(cuLaunchKernel)                              \
  X(cuEventSynchronize)                          \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor) \
  X(cuLaunchCooperativeKernel)

namespace ringlet::detail::cuda {

struct Driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name
#define RINGLET_DECLARE(name) decltype(&::name) name = nullptr;
  RINGLET_DRIVER_FUNCTIONS(RINGLET_DECLARE)
#undef RINGLET_DECLARE
};

/// Loads and initialises the driver on first use. Throws BackendUnavailable with the reason.
const Driver& driver();

/// "CUDA_ERROR_X (what it means)".
std::string describe(CUresult result);

/// Throws OutOfMemory or DeviceFault, naming what was being done.
void check(CUresult result, std::string_view doing);

}  // namespace ringlet::detail::cuda

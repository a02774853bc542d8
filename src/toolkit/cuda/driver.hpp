// The CUDA driver's API, loaded at run time so that a program also starts where there is no driver.
// To use another of its functions, add it to RINGLET_DRIVER_FUNCTIONS.
#pragma once

#include <cuda.h>

#include <string>
#include <string_view>

// From CUDA 13, these names mean the versions that take edge data. Use those with CUDA 12 too.
#if CUDA_VERSION < 13000
#undef cuStreamGetCaptureInfo
// NOLINTBEGIN(readability-identifier-naming)
#define cuGraphGetEdges cuGraphGetEdges_v2
#define cuStreamGetCaptureInfo cuStreamGetCaptureInfo_v3
// NOLINTEND(readability-identifier-naming)
#endif

#define RINGLET_DRIVER_FUNCTIONS(X)              \
  X(cuCtxEnablePeerAccess)                       \
  X(cuCtxGetCurrent)                             \
  X(cuCtxGetLimit)                               \
  X(cuCtxPopCurrent)                             \
  X(cuCtxPushCurrent)                            \
  X(cuCtxSetCurrent)                             \
  X(cuCtxSetLimit)                               \
  X(cuDeviceCanAccessPeer)                       \
  X(cuDeviceGet)                                 \
  X(cuDeviceGetAttribute)                        \
  X(cuDeviceGetCount)                            \
  X(cuDeviceGetName)                             \
  X(cuDeviceGetP2PAttribute)                     \
  X(cuDeviceTotalMem)                            \
  X(cuDevicePrimaryCtxRelease)                   \
  X(cuDevicePrimaryCtxRetain)                    \
  X(cuDriverGetVersion)                          \
  X(cuEventCreate)                               \
  X(cuEventDestroy)                              \
  X(cuEventElapsedTime)                          \
  X(cuEventQuery)                                \
  X(cuEventRecord)                               \
  X(cuEventSynchronize)                          \
  X(cuFuncGetAttribute)                          \
  X(cuFuncGetName)                               \
  X(cuFuncGetParamInfo)                          \
  X(cuFuncSetAttribute)                          \
  X(cuGetErrorName)                              \
  X(cuGetErrorString)                            \
  X(cuGraphAddEmptyNode)                         \
  X(cuGraphAddHostNode)                          \
  X(cuGraphAddKernelNode)                        \
  X(cuGraphAddMemcpyNode)                        \
  X(cuGraphAddMemsetNode)                        \
  X(cuGraphClone)                                \
  X(cuGraphCreate)                               \
  X(cuGraphDestroy)                              \
  X(cuGraphExecDestroy)                          \
  X(cuGraphExecKernelNodeSetParams)              \
  X(cuGraphExecUpdate)                           \
  X(cuGraphGetEdges)                             \
  X(cuGraphGetNodes)                             \
  X(cuGraphInstantiateWithFlags)                 \
  X(cuGraphKernelNodeGetAttribute)               \
  X(cuGraphKernelNodeGetParams)                  \
  X(cuGraphKernelNodeSetAttribute)               \
  X(cuGraphKernelNodeSetParams)                  \
  X(cuGraphLaunch)                               \
  X(cuGraphNodeFindInClone)                      \
  X(cuGraphNodeGetType)                          \
  X(cuGraphRetainUserObject)                     \
  X(cuInit)                                      \
  X(cuLaunchCooperativeKernel)                   \
  X(cuLaunchHostFunc)                            \
  X(cuLaunchKernel)                              \
  X(cuLibraryGetModule)                          \
  X(cuLibraryLoadData)                           \
  X(cuMemAddressFree)                            \
  X(cuMemAddressReserve)                         \
  X(cuMemAlloc)                                  \
  X(cuMemCreate)                                 \
  X(cuMemFree)                                   \
  X(cuMemFreeHost)                               \
  X(cuMemGetAllocationGranularity)               \
  X(cuMemHostAlloc)                              \
  X(cuMemMap)                                    \
  X(cuMemRelease)                                \
  X(cuMemSetAccess)                              \
  X(cuMemUnmap)                                  \
  X(cuMemcpyAsync)                               \
  X(cuMemsetD8Async)                             \
  X(cuModuleGetFunction)                         \
  X(cuModuleLoadData)                            \
  X(cuModuleUnload)                              \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor) \
  X(cuOccupancyMaxPotentialBlockSize)            \
  X(cuPointerGetAttribute)                       \
  X(cuStreamBeginCapture)                        \
  X(cuStreamCreate)                              \
  X(cuStreamDestroy)                             \
  X(cuStreamEndCapture)                          \
  X(cuStreamGetCaptureInfo)                      \
  X(cuStreamQuery)                               \
  X(cuStreamSynchronize)                         \
  X(cuStreamWaitEvent)                           \
  X(cuStreamWaitValue32)                         \
  X(cuStreamWriteValue32)                        \
  X(cuThreadExchangeStreamCaptureMode)           \
  X(cuUserObjectCreate)                          \
  X(cuUserObjectRelease)

namespace ringlet::detail::cuda {

struct Driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name
#define RINGLET_DECLARE(name) decltype(&::name) name = nullptr;
  RINGLET_DRIVER_FUNCTIONS(RINGLET_DECLARE)
#undef RINGLET_DECLARE
};

/// Loads and initialises the driver on first use. Throws BackendUnavailable with the reason.
const Driver& driver();

/// Returns "CUDA_ERROR_X (what it means)".
std::string describe(CUresult result);

/// Unless `result` is success, throws OutOfMemory, InvalidArgument or DeviceFault, with `doing` in
/// the message.
void check(CUresult result, std::string_view doing);

}  // namespace ringlet::detail::cuda

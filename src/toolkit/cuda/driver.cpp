#include "toolkit/cuda/driver.hpp"

#include <fmt/format.h>

#include <ringlet/error.hpp>

#include "toolkit/cuda/shared_library.hpp"

namespace ringlet::detail::cuda {
namespace {

std::string describe_with(const Driver& api, CUresult result) {
  const char* name = nullptr;
  const char* meaning = nullptr;
  if (api.cuGetErrorName(result, &name) != CUDA_SUCCESS ||
      api.cuGetErrorString(result, &meaning) != CUDA_SUCCESS) {
    return fmt::format("CUDA error {}", static_cast<int>(result));
  }
  return fmt::format("{} ({})", name, meaning);
}

/// Whether the driver only rejected the call, so that the context is still usable.
bool is_refusal(CUresult result) {
  switch (result) {
    case CUDA_ERROR_INVALID_VALUE:
    case CUDA_ERROR_INVALID_HANDLE:
    case CUDA_ERROR_INVALID_IMAGE:
    case CUDA_ERROR_INVALID_CLUSTER_SIZE:
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_NOT_SUPPORTED:
    case CUDA_ERROR_ILLEGAL_STATE:
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
    case CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD:
      return true;
    default:
      return result >= CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED && result <= CUDA_ERROR_CAPTURED_EVENT;
  }
}

Driver load_driver() {
  const SharedLibrary library{"the NVIDIA driver", {"libcuda.so.1"}};
  Driver api;
  // Check the version first, since it makes a better error than the name of a missing function.
  library.bind(api.cuDriverGetVersion, RINGLET_SYMBOL(cuDriverGetVersion));
  int version = 0;
  api.cuDriverGetVersion(&version);
  if (version / 1000 < CUDA_VERSION / 1000) {
    throw BackendUnavailable{fmt::format(
        "the NVIDIA driver supports CUDA {}.{}, but Ringlet was built with CUDA {}.{}",
        version / 1000, version % 1000 / 10, CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10)};
  }
#define RINGLET_BIND(name) library.bind(api.name, RINGLET_SYMBOL(name));
  RINGLET_DRIVER_FUNCTIONS(RINGLET_BIND)
#undef RINGLET_BIND

  if (const CUresult result = api.cuInit(0); result != CUDA_SUCCESS) {
    throw BackendUnavailable{"the NVIDIA driver did not start: " + describe_with(api, result)};
  }
  return api;
}

}  // namespace

const Driver& driver() {
  // The table is not const, so that tests can intercept its functions.
  static Driver api = load_driver();
  return api;
}

std::string describe(CUresult result) { return describe_with(driver(), result); }

void check(CUresult result, std::string_view doing) {
  if (result == CUDA_SUCCESS) return;
  const std::string text = fmt::format("{} while {}", describe(result), doing);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) throw OutOfMemory{text};
  if (is_refusal(result)) throw InvalidArgument{text};
  throw DeviceFault{text};
}

}  // namespace ringlet::detail::cuda

// Replaces the CUDA backend in a build without the toolkit.
#include <ringlet/error.hpp>

#include "backend/backend.hpp"

namespace ringlet::detail {

int gpu_count() { throw BackendUnavailable{"Ringlet was built without the CUDA toolkit"}; }

std::unique_ptr<LocalBackend> make_cuda_backend(const NodeRole& /*role*/) {
  gpu_count();
  return nullptr;
}

}  // namespace ringlet::detail

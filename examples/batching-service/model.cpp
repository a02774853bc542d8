#include "model.hpp"

#include <cublas_v2.h>

#include <stdexcept>
#include <string>

namespace batching {
namespace {

constexpr std::size_t workspace_bytes = std::size_t{32} << 20;

void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw std::runtime_error{std::string{"cuBLAS failed: "} + cublasGetStatusString(status)};
}

}  // namespace

Model::Model(const Weights& weights) : weights_(weights), workspace_(workspace_bytes) {
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  cublas_ = {handle, cublasDestroy};
  check(cublasSetStream(handle, stream_.handle()));
  check(cublasSetWorkspace(handle, workspace_.data(), workspace_.size()));
}

ringlet::gpu::Graph Model::capture(const Features* features, Scores* scores) const {
  const auto multiply = [&](ringlet::gpu::StreamRef /*stream*/) {
    const float one = 1;
    const float zero = 0;
    // To cuBLAS, each of our rows is a column.
    check(cublasSgemm(cublas_.get(), CUBLAS_OP_T, CUBLAS_OP_N, score_count, batch_size,
                      feature_count, &one, reinterpret_cast<const float*>(weights_.data()),
                      feature_count, reinterpret_cast<const float*>(features), feature_count, &zero,
                      reinterpret_cast<float*>(scores), score_count));
  };
  return ringlet::gpu::Graph::capture("score a batch", multiply, {.stream = stream_});
}

}  // namespace batching

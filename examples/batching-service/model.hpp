#pragma once

#include <array>
#include <memory>
#include <ringlet/gpu/graph.hpp>

#include "batcher.hpp"

struct cublasContext;

namespace batching {

/// A row for each score.
using Weights = std::array<Features, score_count>;

/// A linear layer, in cuBLAS.
class Model {
 public:
  explicit Model(const Weights& weights);

  /// A graph that scores `batch_size` rows. All of a model's graphs share a workspace, and so must
  /// run in its stream.
  ringlet::gpu::Graph capture(const Features* features, Scores* scores) const;
  const ringlet::gpu::Stream& stream() const { return stream_; }

 private:
  ringlet::gpu::Stream stream_;
  ringlet::gpu::DeviceArray<Features> weights_;
  ringlet::gpu::DeviceArray<std::byte> workspace_;
  std::shared_ptr<cublasContext> cublas_;
};

}  // namespace batching

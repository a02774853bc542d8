// Ranges in the NVTX domain "Ringlet". They cost next to nothing unless a profiler is attached.
#pragma once

#include <cstdint>

namespace ringlet::detail::cuda {

/// A range that lasts as long as this object. It may end on another thread than it began on, and
/// may overlap others.
class NvtxRange {
 public:
  explicit NvtxRange(const char* name, std::uint32_t number = 0);
  ~NvtxRange();
  NvtxRange(const NvtxRange&) = delete;
  NvtxRange& operator=(const NvtxRange&) = delete;

 private:
  std::uint64_t id_;
};

}  // namespace ringlet::detail::cuda

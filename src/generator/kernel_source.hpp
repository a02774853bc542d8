// The sources of a ring kernel: the scheduler, the code of each actor type, and the table that
// joins them. Each only instantiates what device/scheduler/ defines.
#pragma once

#include <map>
#include <ringlet/detail/reflection/module.hpp>
#include <string>
#include <vector>

#include "generator/sources.hpp"

namespace ringlet::detail {

inline constexpr const char* ring_kernel_name = "ringlet_ring";
inline constexpr const char* clock_kernel_name = "ringlet_clock";
inline constexpr const char* column_kernel_name = "ringlet_columns";
inline constexpr const char* copy_kernel_name = "ringlet_copy";
inline constexpr const char* heap_kernel_name = "ringlet_heap";

/// The kernels that are linked with the scheduler, as `BinaryState::kernels` lists them.
inline std::map<std::string, std::string> scheduler_kernels() {
  return {{ring_kernel_name, "??"},
          {clock_kernel_name, "ii"},
          {column_kernel_name, "?i"},
          {copy_kernel_name, "?"},
          {heap_kernel_name, "?"}};
}

/// The size of block that `block_threads_for` gives the GPUs of an architecture, such as sm_90.
u32 usual_block_threads(const std::string& architecture);

struct KernelTarget {
  std::string architecture;
  KernelKind kind = KernelKind::lone;
  u32 threads = usual_block_threads(architecture);  ///< In each block.
  bool debug = false;                               ///< For `Options::debug`.

  friend bool operator==(const KernelTarget&, const KernelTarget&) = default;
};

// These three give code that has yet to be linked. `actors` are the types' C++ names, and the table
// numbers them in that order.

gpu::CompileRequest scheduler_request(const KernelTarget& target);
gpu::CompileRequest types_request(const ActorSources& sources,
                                  const std::vector<std::string>& actors,
                                  const KernelTarget& target);
gpu::CompileRequest table_request(const std::vector<std::string>& actors,
                                  const KernelTarget& target);

/// The unit from whose symbols `list_actors` reads the actors. It starts as `types_request` does,
/// so the two can share a precompiled header.
gpu::CompileRequest listing_request(const ActorSources& sources, const KernelTarget& target);

/// Returns the scheduler, the types and the table as one source, for tools that show or check a
/// kernel.
gpu::CompileRequest kernel_request(const ActorSources& sources,
                                   const std::vector<std::string>& actors,
                                   const KernelTarget& target, const std::string& unit = "ringlet");

}  // namespace ringlet::detail

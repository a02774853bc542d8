// One run of NVRTC on a settled request, with no cache. Failures throw CompileError with the log,
// or BackendUnavailable.
#pragma once

#include <functional>

#include "toolkit/compiler/binary.hpp"

namespace ringlet::detail {

/// NVRTC calls `unwanted` now and then. Once that gives true it must stay so, and this throws
/// Cancelled.
BinaryState compile_now(const gpu::CompileRequest& request, std::function<bool()> unwanted = {});

std::string compile_to_ptx(const gpu::CompileRequest& request);

}  // namespace ringlet::detail

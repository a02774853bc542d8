// Assembling PTX that Ringlet has changed after NVRTC wrote it.
#pragma once

#include <string>
#include <vector>

namespace ringlet::detail::cuda {

/// Assembles PTX into a cubin with the toolkit's nvJitLink, which is loaded on first use and needs
/// no GPU. Throws CompileError or BackendUnavailable.
std::string assemble(const std::string& ptx, const std::vector<const char*>& options);

}  // namespace ringlet::detail::cuda

// Assembling PTX that Ringlet has changed after NVRTC wrote it, and linking cubins.
#pragma once

#include <string>
#include <vector>

namespace ringlet::detail::cuda {

/// Assembles PTX into a cubin with the toolkit's nvJitLink, which is loaded on first use and needs
/// no GPU. Throws CompileError or BackendUnavailable.
std::string assemble(const std::string& ptx, const std::vector<const char*>& options);

struct Linked {
  std::string cubin;
  std::string report;  ///< From CUDA 13 on, each kernel's registers, stack and shared memory.
};

/// Links relocatable cubins for an architecture such as sm_90. It throws what `assemble` does.
Linked link(const std::vector<std::string_view>& cubins, const std::string& architecture);

}  // namespace ringlet::detail::cuda

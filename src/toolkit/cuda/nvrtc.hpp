// NVRTC's API, loaded at run time so that a program with embedded cubins runs without the toolkit.
#pragma once

#include <nvrtc.h>

#include <filesystem>
#include <string>
#include <vector>

#define RINGLET_NVRTC_FUNCTIONS(X) \
  X(nvrtcVersion)                  \
  X(nvrtcGetErrorString)           \
  X(nvrtcCreateProgram)            \
  X(nvrtcDestroyProgram)           \
  X(nvrtcAddNameExpression)        \
  X(nvrtcGetLoweredName)           \
  X(nvrtcSetFlowCallback)          \
  X(nvrtcCompileProgram)           \
  X(nvrtcGetProgramLogSize)        \
  X(nvrtcGetProgramLog)            \
  X(nvrtcGetPTXSize)               \
  X(nvrtcGetPTX)                   \
  X(nvrtcGetCUBINSize)             \
  X(nvrtcGetCUBIN)

namespace ringlet::detail::cuda {

struct Nvrtc {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name
#define RINGLET_DECLARE(name) decltype(&::name) name = nullptr;
  RINGLET_NVRTC_FUNCTIONS(RINGLET_DECLARE)
#undef RINGLET_DECLARE

  std::string release;  ///< Such as "13.0". Code from any patch level of it links together.
  /// Tells builds of NVRTC and of its headers apart, down to the patch level.
  std::string identity;
  std::vector<std::filesystem::path> include_folders;
};

/// Loads NVRTC on first use; it needs no GPU. Throws BackendUnavailable with the reason.
const Nvrtc& nvrtc();

}  // namespace ringlet::detail::cuda

#pragma once

#include <optional>
#include <ringlet/gpu/compiler.hpp>
#include <string>
#include <vector>

namespace ringlet::detail {

/// For where there is no GPU to ask.
inline constexpr int default_architecture = 90;

/// "sm_90" for 90.
std::string architecture_name(int number);

/// The request with its architecture named, its include paths absolute and its headers gathered.
/// Throws InvalidArgument.
gpu::CompileRequest settled(gpu::CompileRequest request);

// These take a settled request.

/// Those of NVRTC's options that say how to compile, and not what.
std::vector<std::string> code_options(const gpu::CompileOptions& chosen);
/// All of NVRTC's options but the architecture.
std::vector<std::string> nvrtc_options_for(const gpu::CompileRequest& request);

/// Everything that affects the result, as one text. Nothing if that cannot be known.
std::optional<std::string> inputs_of(const gpu::CompileRequest& request);

}  // namespace ringlet::detail

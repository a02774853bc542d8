// Validating a CompileRequest, and deriving NVRTC's options and the caches' key from it.
#pragma once

#include <optional>
#include <ringlet/gpu/compiler.hpp>
#include <string>
#include <vector>

namespace ringlet::detail {

/// The architecture to compile for when there is no GPU to ask.
inline constexpr int default_architecture = 90;

/// Returns "sm_90" for 90.
std::string architecture_name(int number);

/// Returns the request with its architecture named, its include paths absolute and its headers
/// gathered. Throws InvalidArgument.
gpu::CompileRequest settled(gpu::CompileRequest request);

// These take a request that has been through `settled`.

/// Returns the options for NVRTC that say how to compile, and not where to find sources.
std::vector<std::string> code_options(const gpu::CompileOptions& chosen);
/// All of NVRTC's options but the architecture.
std::vector<std::string> nvrtc_options_for(const gpu::CompileRequest& request);

/// Returns the caches' key: everything that affects the result, as one text. Returns nothing if the
/// files that NVRTC will read cannot be known.
std::optional<std::string> inputs_of(const gpu::CompileRequest& request);

}  // namespace ringlet::detail

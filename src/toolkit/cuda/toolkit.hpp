// Where the CUDA toolkit is at run time.
#pragma once

#include <filesystem>
#include <vector>

#include "toolkit/cuda/shared_library.hpp"

namespace ringlet::detail::cuda {

/// `stem` is the file's name before `.so`. Throws BackendUnavailable.
SharedLibrary toolkit_library(const std::string& description, std::string_view stem);

/// The folder of libcu++ and that of the other headers, for the toolkit of that library. Throws
/// BackendUnavailable.
std::vector<std::filesystem::path> toolkit_include_folders(const std::filesystem::path& library);

}  // namespace ringlet::detail::cuda

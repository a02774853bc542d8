// Where the CUDA toolkit is at run time.
#pragma once

#include <filesystem>
#include <vector>

#include "toolkit/cuda/shared_library.hpp"

namespace ringlet::detail::cuda {

/// The folders that may hold the toolkit, in the order in which they are tried.
std::vector<std::filesystem::path> toolkit_roots();

/// Loads one of the toolkit's libraries. `stem` is the file's name before `.so`. Throws
/// BackendUnavailable.
SharedLibrary toolkit_library(const std::string& description, std::string_view stem);

/// Returns the folder of libcu++ and that of the other headers, for the toolkit that holds
/// `library`. Throws BackendUnavailable.
std::vector<std::filesystem::path> toolkit_include_folders(const std::filesystem::path& library);

}  // namespace ringlet::detail::cuda

#include "toolkit/cuda/toolkit.hpp"

#include <cuda.h>
#include <fmt/format.h>

#include <ringlet/error.hpp>

#include "support/environment.hpp"

namespace ringlet::detail::cuda {

std::vector<std::filesystem::path> toolkit_roots() {
  std::vector<std::filesystem::path> roots;
  if (const auto home = environment("CUDA_HOME")) roots.emplace_back(*home);
  roots.emplace_back(RINGLET_TOOLKIT_ROOT);
  roots.emplace_back("/usr/local/cuda");
  return roots;
}

SharedLibrary toolkit_library(const std::string& description, std::string_view stem) {
  const std::string name = fmt::format("{}.so.{}", stem, CUDA_VERSION / 1000);
  std::vector<std::string> candidates;
  // A toolkit that the user names comes first, even if it is of another major version.
  if (const auto home = environment("CUDA_HOME")) {
    for (const int major : {CUDA_VERSION / 1000, 13, 12}) {
      for (const char* folder : {"lib64", "lib"}) {
        const std::string path = fmt::format("{}/{}/{}.so.{}", *home, folder, stem, major);
        if (std::error_code ignored; std::filesystem::exists(path, ignored))
          candidates.push_back(path);
      }
    }
  }
  candidates.push_back(name);
  for (const auto& root : toolkit_roots()) {
    for (const char* folder : {"lib64", "lib"}) candidates.push_back(root / folder / name);
  }
  return {description, candidates};
}

std::vector<std::filesystem::path> toolkit_include_folders(const std::filesystem::path& library) {
  std::vector<std::filesystem::path> roots = toolkit_roots();
  roots.insert(roots.begin(), library.parent_path().parent_path());
  for (const auto& root : roots) {
    for (const char* folder : {"include/cccl", "include"}) {
      std::error_code ignored;
      if (!exists(root / folder / "cuda/std/version", ignored)) continue;
      // A toolkit may share /usr/include with the host's headers, which NVRTC must not find.
      if (exists(root / "include/stdio.h", ignored)) return {root / folder};
      return {root / folder, root / "include"};
    }
  }
  throw BackendUnavailable{
      fmt::format("the CUDA toolkit's headers are not beside {}; set CUDA_HOME", library.string())};
}

}  // namespace ringlet::detail::cuda

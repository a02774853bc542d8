#include "cuda/nvrtc.hpp"

#include <cuda.h>
#include <fmt/core.h>

#include <ringlet/error.hpp>

#include "cuda/shared_library.hpp"
#include "support/environment.hpp"

namespace ringlet::detail::cuda {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> toolkit_roots() {
  std::vector<fs::path> roots;
  if (const auto home = environment("CUDA_HOME")) roots.emplace_back(*home);
  roots.emplace_back(RINGLET_TOOLKIT_ROOT);
  roots.emplace_back("/usr/local/cuda");
  return roots;
}

fs::path find_libcudacxx(const fs::path& library) {
  std::vector<fs::path> roots = toolkit_roots();
  roots.insert(roots.begin(), library.parent_path().parent_path());
  for (const fs::path& root : roots) {
    for (const char* folder : {"include/cccl", "include"}) {
      std::error_code ignored;
      if (fs::exists(root / folder / "cuda/std/version", ignored)) return root / folder;
    }
  }
  throw BackendUnavailable{
      fmt::format("the CUDA toolkit's headers are not beside {}; set CUDA_HOME", library.string())};
}

Nvrtc load_nvrtc() {
  const std::string name = fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000);
  std::vector<std::string> candidates{name};
  for (const fs::path& root : toolkit_roots()) {
    for (const char* folder : {"lib64", "lib"}) candidates.push_back(root / folder / name);
  }
  const SharedLibrary library{"NVRTC", candidates};
  Nvrtc api;
#define RINGLET_BIND(name) library.bind(api.name, RINGLET_SYMBOL(name));
  RINGLET_NVRTC_FUNCTIONS(RINGLET_BIND)
#undef RINGLET_BIND

  // nvrtcVersion has no patch level, for which the library's size stands in.
  int major = 0;
  int minor = 0;
  api.nvrtcVersion(&major, &minor);
  const fs::path path = fs::canonical(library.path());
  api.identity = fmt::format("NVRTC {}.{}, {} bytes", major, minor, fs::file_size(path));
  api.libcudacxx = find_libcudacxx(path);
  return api;
}

}  // namespace

const Nvrtc& nvrtc() {
  static const Nvrtc api = load_nvrtc();
  return api;
}

}  // namespace ringlet::detail::cuda

#include "toolkit/cuda/nvrtc.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "support/files.hpp"
#include "toolkit/cuda/toolkit.hpp"

namespace ringlet::detail::cuda {
namespace {

Nvrtc load_nvrtc() {
  const SharedLibrary library = toolkit_library("NVRTC", "libnvrtc");
  Nvrtc api;
#define RINGLET_BIND(name) library.bind(api.name, RINGLET_SYMBOL(name));
  RINGLET_NVRTC_FUNCTIONS(RINGLET_BIND)
#undef RINGLET_BIND

  const std::filesystem::path path = canonical(library.path());
  api.include_folders = toolkit_include_folders(path);
  // nvrtcVersion gives no patch level, so the identity has the library's size in its place.
  int major = 0;
  int minor = 0;
  api.nvrtcVersion(&major, &minor);
  // NVRTC opens this library by its name alone, which works only if it is already loaded or on the
  // loader's path. So load it from beside NVRTC.
  const std::string builtins = fmt::format("libnvrtc-builtins.so.{}.{}", major, minor);
  dlopen((path.parent_path() / builtins).c_str(), RTLD_NOW | RTLD_LOCAL);
  const auto headers = read_file(api.include_folders.front() / "cuda/std/__cccl/version.h");
  api.release = fmt::format("{}.{}", major, minor);
  api.identity = fmt::format("NVRTC {}.{}, {} bytes, headers {:x}", major, minor, file_size(path),
                             std::hash<std::string>{}(headers.value_or("")));
  return api;
}

}  // namespace

const Nvrtc& nvrtc() {
  static const Nvrtc api = load_nvrtc();
  return api;
}

}  // namespace ringlet::detail::cuda

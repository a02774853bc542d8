#include "toolkit/cuda/shared_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <ringlet/error.hpp>

namespace ringlet::detail::cuda {

SharedLibrary::SharedLibrary(std::string description, const std::vector<std::string>& candidates)
    : description_(std::move(description)) {
  std::string first_error;
  for (const std::string& candidate : candidates) {
    handle_ = dlopen(candidate.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) return;
    if (first_error.empty()) first_error = dlerror();
  }
  throw BackendUnavailable{fmt::format("{} cannot be loaded: {}", description_, first_error)};
}

void* SharedLibrary::find(const char* symbol) const {
  if (void* found = dlsym(handle_, symbol)) return found;
  throw BackendUnavailable{fmt::format("{} is too old: it lacks {}", description_, symbol)};
}

std::filesystem::path SharedLibrary::path() const {
  link_map* map = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "";
}

}  // namespace ringlet::detail::cuda

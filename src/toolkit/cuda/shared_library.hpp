#pragma once

#include <filesystem>
#include <string>
#include <vector>

#define RINGLET_QUOTED(name) #name
/// The symbol behind a name that a CUDA header may have defined as a versioned one.
#define RINGLET_SYMBOL(name) RINGLET_QUOTED(name)

namespace ringlet::detail::cuda {

/// A library loaded at run time. It is never unloaded. Failures throw BackendUnavailable.
class SharedLibrary {
 public:
  /// Loads the first of `candidates` that can be loaded.
  SharedLibrary(std::string description, const std::vector<std::string>& candidates);

  template <class Function>
  void bind(Function*& function, const char* symbol) const {
    function = reinterpret_cast<Function*>(find(symbol));
  }

  std::filesystem::path path() const;

 private:
  void* find(const char* symbol) const;

  std::string description_;
  void* handle_ = nullptr;
};

}  // namespace ringlet::detail::cuda

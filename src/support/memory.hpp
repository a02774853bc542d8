// Owning memory without knowing whether it is ordinary, pinned or on a GPU.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>

namespace ringlet::detail {

/// An allocation of any kind, which knows how to free itself.
using Memory = std::shared_ptr<std::byte>;

/// Gives zeroed memory aligned to 256 bytes, or throws an OutOfMemory that names the purpose.
using Allocator = std::function<Memory(std::size_t bytes, std::string_view purpose)>;

template <class T>
T* as(const Memory& memory) {
  return reinterpret_cast<T*>(memory.get());
}

}  // namespace ringlet::detail

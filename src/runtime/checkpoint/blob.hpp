#pragma once

#include <ringlet/detail/host/untyped_calls.hpp>
#include <ringlet/error.hpp>
#include <vector>

#include "backend/backend.hpp"

namespace ringlet::detail {

/// Immutable bytes, in the host's memory or in a node's.
struct Blob {
  Bytes bytes{};
  std::shared_ptr<const void> owner{};  ///< Keeps `bytes` alive. Null if they are borrowed.
  NodeBackend* node = nullptr;  ///< Set if the bytes are in this node: read them with `copy`.

  static Blob of(std::vector<std::byte> bytes) {
    const auto kept = std::make_shared<std::vector<std::byte>>(std::move(bytes));
    return {*kept, kept};
  }

  /// Copies node memory. A large copy stays in the node if there is room, which is far quicker than
  /// a transfer to the host.
  static Blob snapshot(NodeBackend& backend, Bytes memory);

  template <class T>
  static Blob snapshot(NodeBackend& backend, const T* values, std::size_t count) {
    return snapshot(backend, std::as_bytes(std::span{values, count}));
  }

  void copy(std::span<std::byte> to, std::size_t from) const {
    if (node != nullptr) return node->read(to, bytes.data() + from);
    std::copy_n(bytes.data() + from, to.size(), to.data());
  }

  Blob on_host() const { return node == nullptr ? *this : of(values<std::byte>()); }

  template <class T>
  std::vector<T> values() const {
    std::vector<T> all(bytes.size() / sizeof(T));
    copy(std::as_writable_bytes(std::span{all}), 0);
    return all;
  }
};

inline Blob Blob::snapshot(NodeBackend& backend, Bytes memory) {
  constexpr std::size_t large = std::size_t{1} << 20;
  try {
    if (memory.size() >= large) {
      const Memory copy = backend.allocate(memory.size(), "a checkpoint");
      backend.copy({copy.get(), memory.size()}, memory.data());
      return {{copy.get(), memory.size()}, copy, &backend};
    }
  } catch (const OutOfMemory&) {
    // The host may have room.
  }
  return Blob{memory, nullptr, &backend}.on_host();
}

}  // namespace ringlet::detail

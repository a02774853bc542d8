// Typed copies between the host and a node's memory.
#pragma once

#include <span>
#include <vector>

#include "backend/backend.hpp"

namespace ringlet::detail {

/// Copies into node memory.
template <class T>
void store(NodeBackend& backend, T* to, std::span<const T> values) {
  backend.write(std::as_writable_bytes(std::span{to, values.size()}), std::as_bytes(values).data());
}

/// Copies out of node memory.
template <class T>
std::vector<T> fetch(NodeBackend& backend, const T* from, std::size_t count) {
  std::vector<T> values(count);
  backend.read(std::as_writable_bytes(std::span{values}), reinterpret_cast<const std::byte*>(from));
  return values;
}

template <class T>
void store_one(NodeBackend& backend, T* to, const T& value) {
  store<T>(backend, to, {&value, 1});
}

template <class T>
T fetch_one(NodeBackend& backend, const T* from) {
  return fetch(backend, from, 1).front();
}

}  // namespace ringlet::detail

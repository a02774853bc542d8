#pragma once

#include <bit>
#include <ringlet/free_list.cuh>
#include <span>
#include <vector>

#include "backend/backend.hpp"

namespace ringlet::detail {

/// Copies into node memory.
template <class T>
void store(NodeBackend& backend, T* to, std::span<const T> values) {
  backend.copy(std::as_writable_bytes(std::span{to, values.size()}), std::as_bytes(values).data());
}

/// Copies out of node memory.
template <class T>
std::vector<T> fetch(NodeBackend& backend, const T* from, std::size_t count) {
  std::vector<T> values(count);
  backend.copy(std::as_writable_bytes(std::span{values}), reinterpret_cast<const std::byte*>(from));
  return values;
}

/// Allocations of node memory that are freed together.
class Holdings {
 public:
  explicit Holdings(NodeBackend& backend) : backend_(&backend) {}

  /// Zeroed.
  template <class T>
  T* allocate(std::size_t count, std::string_view purpose) {
    return as<T>(memory_.emplace_back(backend_->allocate(count * sizeof(T), purpose)));
  }

  template <class T>
  T* upload(const std::vector<T>& values, std::string_view purpose = "the node's tables") {
    T* to = allocate<T>(values.size(), purpose);
    store<T>(*backend_, to, values);
    return to;
  }

  /// The first `in_use` things count as taken.
  FreeList free_list(u32 capacity, std::string_view purpose, u32 in_use = 0) {
    const u32 cells = std::bit_ceil(capacity);
    return {allocate<u64>(cells, purpose),
            upload(std::vector{FreeCounters{0, first_ticket, first_ticket, in_use}}, purpose),
            cells - 1, capacity};
  }

  void adopt(const Holdings& other) {
    memory_.insert(memory_.end(), other.memory_.begin(), other.memory_.end());
  }

 private:
  NodeBackend* backend_;
  std::vector<Memory> memory_;
};

}  // namespace ringlet::detail

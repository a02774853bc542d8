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

  /// `room` is for things that others' lists have given out.
  FreeList free_list(u32 capacity, std::string_view purpose, u32 room = 0) {
    const u32 cells = std::bit_ceil(std::max(capacity, room));
    return {allocate<u64>(cells, purpose),
            upload(std::vector{FreeCounters{0, first_ticket, first_ticket, 0}}, purpose), cells - 1,
            capacity};
  }

  void adopt(const Holdings& other) {
    memory_.insert(memory_.end(), other.memory_.begin(), other.memory_.end());
  }

 private:
  NodeBackend* backend_;
  std::vector<Memory> memory_;
};

}  // namespace ringlet::detail

#pragma once

#include <bit>
#include <ringlet/detail/wire/free_list.hpp>
#include <vector>

#include "backend/transfer.hpp"

namespace ringlet::detail {

/// Allocations of node memory that are freed together.
class AllocationSet {
 public:
  explicit AllocationSet(NodeBackend& backend) : backend_(&backend) {}

  /// Allocates `count` zeroed values.
  template <class T>
  T* allocate(std::size_t count, std::string_view purpose) {
    memory_.push_back(backend_->allocate(count * sizeof(T), purpose));
    add(bytes_, count * sizeof(T));
    return as<T>(memory_.back());
  }

  template <class T>
  T* upload(const std::vector<T>& values, std::string_view purpose = "the node's tables") {
    T* to = allocate<T>(values.size(), purpose);
    store<T>(*backend_, to, values);
    return to;
  }

  /// Makes a list of `capacity` things. Its ring holds at least `room`, for a list that is also
  /// given things which came from other nodes' lists.
  FreeList free_list(u32 capacity, std::string_view purpose, u32 room = 0) {
    const u32 cells = std::bit_ceil(std::max(capacity, room));
    return {allocate<u64>(cells, purpose),
            upload(std::vector{FreeCounters{0, first_ticket, first_ticket, 0}}, purpose), cells - 1,
            capacity};
  }

  Deadlines deadlines(u32 count, std::string_view purpose) {
    const std::size_t leaves = leaves_for(count);
    return {allocate<u64>(leaves * deadlines_per_leaf, purpose), allocate<u64>(leaves, purpose)};
  }

  void adopt(const AllocationSet& other) {
    memory_.insert(memory_.end(), other.memory_.begin(), other.memory_.end());
    add(bytes_, other.bytes_);
  }

  /// Any thread may call it.
  std::size_t bytes() const { return observe(bytes_); }

 private:
  NodeBackend* backend_;
  std::vector<Memory> memory_;
  std::size_t bytes_ = 0;
};

}  // namespace ringlet::detail

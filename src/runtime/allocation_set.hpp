#pragma once

#include <ringlet/detail/wire/free_list.hpp>
#include <vector>

#include "backend/transfer.hpp"

namespace ringlet::detail {

/// Arrays with one element for each item of a free list.
struct ItemTable {
  FreeList free;
  std::vector<std::byte*> arrays;

  template <class T>
  T* array(std::size_t i) const {
    return reinterpret_cast<T*>(arrays[i]);
  }
};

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

  /// They grow only if the plan's `first` is below its `most`. An array of no bits is null.
  GrowingArrays growing(GrowthPlan plan);

  /// Makes the plan's arrays and their free list. Its stack has `cells_each` cells for each item,
  /// since some lists are also given items that came from other nodes' lists.
  ItemTable table(GrowthPlan plan, u32 cells_each = 1);

  void adopt(const AllocationSet& other);

  /// Any thread may call it.
  std::size_t bytes() const;

 private:
  NodeBackend* backend_;
  std::vector<Memory> memory_;
  std::size_t bytes_ = 0;
  /// Guarded by a mutex of the file's own, since `bytes` may run at any time.
  std::vector<std::pair<Growth*, GrowthPlan>> growths_;
};

/// Gives a list's first `items` their memory, or throws OutOfMemory. Call it only between leases,
/// or before the node knows of the list.
void provide_items(NodeBackend& backend, const FreeList& list, std::size_t items,
                   std::string_view what);
/// Resets a free list, so that it holds `returned` and all but the first `used` of its fresh
/// items. Those must have their memory.
void refill(NodeBackend& backend, const FreeList& list, std::size_t used,
            std::span<const u64> returned);
/// Returns how many fresh items the list has given out.
u32 ever_used(NodeBackend& backend, const FreeList& list);
/// Returns how many of its items have memory.
u32 items_with_memory(NodeBackend& backend, const FreeList& list);

}  // namespace ringlet::detail

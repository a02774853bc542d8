// Arrays in a node's memory that grow together while a lease runs, without moving.
//
// Each array is a reserved range of addresses, of which only a first part has memory behind it.
// Workers ask for more through a Growth (growth.hpp).
#pragma once

#include <mutex>
#include <ringlet/detail/wire/growth.hpp>
#include <ringlet/views.hpp>
#include <string>
#include <vector>

#include "support/memory.hpp"

namespace ringlet::detail {

struct GrowthPlan {
  std::vector<u64> item_bits;  ///< For each array, the size of one item.
  u32 first = 0;               ///< How many items have memory from the start. They are zero.
  u32 most = 0;
  bool clears = true;  ///< Whether later items must be zero too.
  std::string purpose;

  std::size_t bytes_for(u32 items) const;

  RINGLET_FIELDS(item_bits, first, most, clears, purpose);
};

struct GrowingArrays {
  std::vector<std::byte*> arrays;
  Growth* growth = nullptr;  ///< Null if the arrays have all their memory.
  u32 most = 0;              ///< It is less than the plan's if the node's memory is too small.
  Memory owner{};

  RINGLET_FIELDS(arrays, growth, most);
};

/// One array's addresses.
class ReservedRange {
 public:
  virtual ~ReservedRange() = default;

  virtual std::byte* data() const = 0;
  /// Gives at least the first `bytes` memory, or throws OutOfMemory. It waits for no kernel.
  virtual void extend_to(std::size_t bytes, std::string_view purpose) = 0;
  /// Whether new memory is zero.
  virtual bool starts_cleared() const = 0;
  /// Clears some memory that is new. No worker may be waiting for it.
  virtual void clear(std::span<std::byte> memory) = 0;
};

/// Owns the ranges of some GrowingArrays. Any thread may call its functions.
class ArrayGrower {
 public:
  using Reserve = std::function<std::unique_ptr<ReservedRange>(std::size_t bytes)>;

  /// The arrays will never have more than `memory_bytes` together, unless the plan's first items
  /// do. `growth` must outlive this object.
  ArrayGrower(GrowthPlan plan, std::size_t memory_bytes, Growth& growth, const Reserve& reserve);
  ArrayGrower(const ArrayGrower&) = delete;
  ArrayGrower& operator=(const ArrayGrower&) = delete;

  static ArrayGrower& of(Growth& growth) { return *static_cast<ArrayGrower*>(growth.grower); }

  /// `owner` must keep this object alive.
  GrowingArrays arrays(const std::shared_ptr<void>& owner) const;
  /// Grows to that many items, or as far towards that as the memory allows. Returns the new count.
  /// While a lease runs, `items` must be zero.
  u32 grow_to(u64 items);
  /// Answers a worker's request, if there is one.
  void serve() noexcept;

 private:
  void extend_to(u32 items);
  /// Maps that many items, or as many as the memory allows. Returns the new count.
  u32 map_towards(u64 items);

  GrowthPlan plan_;
  Growth& growth_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<ReservedRange>> ranges_;
};

}  // namespace ringlet::detail

// How a value refers to elements in a block of memory. The host finds these by a type's
// description, in order to copy and free what they refer to (container_layout.hpp).
#pragma once

#include <ringlet/detail/wire/platform.hpp>

namespace ringlet::detail {

struct RawStorage {
  /// The address while there is no block. It is not zero, so that zeroed memory can be told from an
  /// empty container; see `placeholder`.
  static constexpr u64 no_block = 16;
  static constexpr u32 most_elements = 1U << 31;

  u64 address = no_block;
  u32 size = 0;
  u32 capacity = 0;  ///< The block is the smallest that has room for this many.

  static constexpr u32 capacity_of(u32 size_class, u64 element_bytes) {
    const u64 fitting = (u64{1} << size_class % 64) / element_bytes;
    return fitting < most_elements ? static_cast<u32>(fitting) : most_elements;
  }

  template <class T>
  RINGLET_DETAIL_INLINE T* as() const {
    return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
  }
};

}  // namespace ringlet::detail

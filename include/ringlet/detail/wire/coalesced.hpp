// The threads of a warp that reach a call together with the same key, so that one of them can make
// an atomic for all. On the CPU, the caller is always alone.
#pragma once

#include <ringlet/detail/wire/platform.hpp>

namespace ringlet::detail {

#ifdef __CUDACC_RTC__

/// Returns the `value` of that thread of the warp. All of `members` must call it.
template <class T>
RINGLET_DETAIL_INLINE T shuffled(u32 members, const T& value, int thread) {
  alignas(T) alignas(4) u32 parts[(sizeof(T) + 3) / 4]{};
  copy_bytes(writable_bytes_of(parts), bytes_of(value), sizeof(T));
  RINGLET_DETAIL_UNROLL
  for (u32& part : parts) part = __shfl_sync(members, part, thread);
  return copy_of<T>(parts);
}

/// All the members must make each call together.
class CoalescedThreads {
 public:
  RINGLET_DETAIL_INLINE explicit CoalescedThreads(u64 key)
      : members_(__match_any_sync(__activemask(), key)) {}

  /// Keeps only the members that also give the same `key` as the caller.
  RINGLET_DETAIL_INLINE void narrow(u64 key) { members_ = __match_any_sync(members_, key); }

  RINGLET_DETAIL_INLINE u32 size() const { return static_cast<u32>(__popc(members_)); }
  /// How many members come before the caller.
  RINGLET_DETAIL_INLINE u32 rank() const {
    return static_cast<u32>(__popc(members_ & ((1U << threadIdx.x % 32) - 1)));
  }
  RINGLET_DETAIL_INLINE bool leads() const { return rank() == 0; }
  /// Waits for the members, and orders their accesses to memory.
  RINGLET_DETAIL_INLINE void sync() const { __syncwarp(members_); }

  template <class T>
  RINGLET_DETAIL_INLINE T from_leader(const T& value) const {
    return from(__ffs(static_cast<int>(members_)) - 1, value);
  }

  /// Gives the leader all the members' values, combined in their order.
  template <class T, class Combine>
  RINGLET_DETAIL_INLINE void reduce(T& value, Combine combine) const {
    const auto own = static_cast<int>(threadIdx.x % 32);
    // Each step doubles the distance to the member that `next` names. It is -1 past the last.
    int next = __ffs(static_cast<int>(members_ & ~((2U << own) - 1))) - 1;
    RINGLET_DETAIL_ROLLED
    for (u32 covered = 1; covered < size(); covered *= 2) {
      const int source = next < 0 ? own : next;
      const T later = from(source, value);
      if (next >= 0) {
        const T both = combine(value, later);
        copy_bytes(writable_bytes_of(value), bytes_of(both), sizeof(T));
      }
      next = from(source, next);
    }
  }

 private:
  template <class T>
  RINGLET_DETAIL_INLINE T from(int thread, const T& value) const {
    return shuffled(members_, value, thread);
  }

  u32 members_;
};

#else

class CoalescedThreads {
 public:
  explicit CoalescedThreads(u64 /*key*/) {}

  static void narrow(u64 /*key*/) {}
  static u32 size() { return 1; }
  static u32 rank() { return 0; }
  static bool leads() { return true; }
  static void sync() {}
  template <class T>
  static T from_leader(const T& value) {
    return value;
  }
  template <class T, class Combine>
  static void reduce(T& /*value*/, Combine /*combine*/) {}
};

#endif

}  // namespace ringlet::detail

// The operations on memory that only one block uses: on a GPU its shared memory, and on the CPU
// what belongs to one thread. They are atomic among the block's threads, and order nothing
// but for the fence.
#pragma once

#include <ringlet/detail/wire/platform.hpp>

namespace ringlet::detail {

#ifdef __CUDACC_RTC__

/// The SM's clock. Reading only its lower half would take several times as long.
RINGLET_DETAIL_INLINE u64 cycles() { return static_cast<u64>(clock64()); }

/// Starts to load that address of node memory into L1.
RINGLET_DETAIL_INLINE void prefetch_if(bool wanted, const std::byte* address) {
  asm volatile("{.reg .pred p; setp.ne.u32 p, %1, 0; @p prefetch.global.L1 [%0];}" ::"l"(address),
               "r"(wanted ? 1 : 0));
}

RINGLET_DETAIL_INLINE u32 fetch_add_in_block(u32& to, u32 amount) { return atomicAdd(&to, amount); }
/// Given an `if`, the compiler would emit a branch, and slow code to combine the threads' atomics.
RINGLET_DETAIL_INLINE u32 fetch_add_in_block_if(bool wanted, u32& to, u32 amount) {
  u32 old = 0;
  asm volatile("{.reg .pred p; setp.ne.u32 p, %3, 0; @p atom.shared.add.u32 %0, [%1], %2;}"
               : "+r"(old)
               : "r"(static_cast<u32>(__cvta_generic_to_shared(&to))), "r"(amount),
                 "r"(wanted ? 1 : 0));
  return old;
}
/// Adds one. A whole warp's calls take a single step.
RINGLET_DETAIL_INLINE void count_in_block(u32& to) { atomicAdd(&to, 1); }
RINGLET_DETAIL_INLINE void store_in_block(u32& to, u32 value) { atomicExch(&to, value); }
RINGLET_DETAIL_INLINE u32 exchange_in_block(u32& to, u32 value) { return atomicExch(&to, value); }
RINGLET_DETAIL_INLINE void store_in_block(u64& to, u64 value) {
  *static_cast<volatile u64*>(&to) = value;
}
template <class T>
RINGLET_DETAIL_INLINE T load_in_block(const T& from) {
  return *static_cast<const volatile T*>(&from);
}
/// Orders this thread's earlier accesses before its later ones, as its block sees them.
RINGLET_DETAIL_INLINE void fence_in_block() { asm volatile("fence.acq_rel.cta;" ::: "memory"); }
RINGLET_DETAIL_INLINE void raise_in_block(u64& to, u64 least) {
  atomicMax(reinterpret_cast<unsigned long long*>(&to), least);
}

/// A pointer to the block's shared memory. Unlike a plain one, it still tells the compiler so after
/// it has been passed to a function that is not inlined.
template <class T>
class BlockPointer {
 public:
  /// The whole warp calls it. The shuffle keeps the address in a register, since working it out
  /// afresh takes a slow instruction. Each thread offers another value, or else the compiler would
  /// drop the shuffle, share one register among all the calls, and then spill that.
  RINGLET_DETAIL_INLINE static BlockPointer pinned(T& to) {
    BlockPointer pointer{to};
    pointer.address_ = __shfl_sync(~0U, pointer.address_ + threadIdx.x % 32, 0);
    return pointer;
  }

  BlockPointer() = default;
  RINGLET_DETAIL_INLINE explicit BlockPointer(T& to)
      : address_(static_cast<u32>(__cvta_generic_to_shared(&to))) {}
  RINGLET_DETAIL_INLINE T& operator*() const {
    return *static_cast<T*>(__cvta_shared_to_generic(address_));
  }

 private:
  u32 address_;
};

/// Waits for the block's first `Threads` threads, which may come from different calls.
template <u32 Threads>
RINGLET_DETAIL_INLINE void meet_in_block() {
  asm volatile("barrier.sync 1, %0;" ::"n"(Threads) : "memory");
}

#else

/// Only a GPU times its batches in cycles.
RINGLET_DETAIL_INLINE u64 cycles() { return 0; }
RINGLET_DETAIL_INLINE void prefetch_if(bool /*wanted*/, const std::byte* /*address*/) {}

RINGLET_DETAIL_INLINE u32 fetch_add_in_block(u32& to, u32 amount) {
  return (to += amount) - amount;
}
RINGLET_DETAIL_INLINE u32 fetch_add_in_block_if(bool wanted, u32& to, u32 amount) {
  return wanted ? fetch_add_in_block(to, amount) : 0;
}
RINGLET_DETAIL_INLINE void count_in_block(u32& to) { ++to; }
RINGLET_DETAIL_INLINE void store_in_block(u32& to, u32 value) { to = value; }
RINGLET_DETAIL_INLINE u32 exchange_in_block(u32& to, u32 value) {
  const u32 old = to;
  to = value;
  return old;
}
RINGLET_DETAIL_INLINE void store_in_block(u64& to, u64 value) { to = value; }
template <class T>
RINGLET_DETAIL_INLINE T load_in_block(const T& from) {
  return from;
}
RINGLET_DETAIL_INLINE void fence_in_block() {}
RINGLET_DETAIL_INLINE void raise_in_block(u64& to, u64 least) { to = to > least ? to : least; }

template <class T>
class BlockPointer {
 public:
  static BlockPointer pinned(T& to) { return BlockPointer{to}; }

  explicit BlockPointer(T& to) : to_(&to) {}
  T& operator*() const { return *to_; }

 private:
  T* to_;
};

#endif

RINGLET_DETAIL_INLINE bool has_passed(u64 deadline) { return cycles() >= deadline; }

}  // namespace ringlet::detail

// The memory operations that the engine is written in, once for the GPU and once for the CPU.
//
//   observe, publish             load and store
//   observe_word, publish_word   load and store a whole slot
//   fetch_add, add               add, with and without returning the old value
//   raise_to                     maximum
//   replace                      compare and swap
//   exchange, take_cell          exchange with a value, and with zero
//   fill_cell                    compare with zero and swap, as a release
//
// All of these are atomic. On the GPU, only `fill_cell`, `release_word`, `load_acquire` and the
// fences order other accesses. On the CPU a fence does nothing, since the operations there carry
// their own ordering.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#ifdef __CUDACC_RTC__
#define RINGLET_DETAIL_INLINE __forceinline__
#define RINGLET_DETAIL_COLD inline __noinline__
#define RINGLET_DETAIL_OUT_OF_LINE inline __noinline__
#define RINGLET_DETAIL_UNROLL _Pragma("unroll")
// Keeps a loop on a rare path from being unrolled, which would cost registers and compile time.
#define RINGLET_DETAIL_ROLLED _Pragma("unroll 1")
#else
#include <sched.h>

#include <ctime>
#include <new>
#define RINGLET_DETAIL_INLINE inline __attribute__((always_inline))
#define RINGLET_DETAIL_COLD inline __attribute__((cold))
// The ring kernel keeps one copy of such a function, since code size costs compile time there. The
// host's compiler may choose for itself.
#define RINGLET_DETAIL_OUT_OF_LINE inline
#define RINGLET_DETAIL_UNROLL
#define RINGLET_DETAIL_ROLLED
#endif

namespace ringlet::detail {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i32 = std::int32_t;

#ifdef __CUDACC_RTC__
inline constexpr bool on_gpu = true;
#else
inline constexpr bool on_gpu = false;
#endif

/// Who shares a location: the node's own workers, or the host's threads too.
enum class Scope { node, system };

/// The content of a slot. It is written and read whole, so if `control` is current, `payload` is
/// too.
struct alignas(16) Word {
  u64 control;
  u64 payload;
};

/// How far `a` is past `b`, for counters that wrap.
RINGLET_DETAIL_INLINE i32 ahead(u32 a, u32 b) { return static_cast<i32>(a - b); }

// `publish` and `observe` carry a value that is complete in itself, or that gives the address of
// the atomic accesses that follow it. On the CPU they are release and acquire. On the GPU they are
// relaxed: an acquire there empties the SM's L1 cache, which holds the actors' state.

#ifdef __CUDACC_RTC__

template <Scope S = Scope::node>
RINGLET_DETAIL_INLINE u32 observe(const u32& from) {
  u32 value;
  if constexpr (S == Scope::node) {
    asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(&from));
  } else {
    asm volatile("ld.relaxed.sys.global.u32 %0, [%1];" : "=r"(value) : "l"(&from));
  }
  return value;
}

template <Scope S = Scope::node>
RINGLET_DETAIL_INLINE u64 observe(const u64& from) {
  u64 value;
  if constexpr (S == Scope::node) {
    asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(&from));
  } else {
    asm volatile("ld.relaxed.sys.global.u64 %0, [%1];" : "=l"(value) : "l"(&from));
  }
  return value;
}

template <Scope S = Scope::node>
RINGLET_DETAIL_INLINE void publish(u32& to, u32 value) {
  if constexpr (S == Scope::node) {
    asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" ::"l"(&to), "r"(value));
  } else {
    asm volatile("st.relaxed.sys.global.u32 [%0], %1;" ::"l"(&to), "r"(value));
  }
}

template <Scope S = Scope::node>
RINGLET_DETAIL_INLINE void publish(u64& to, u64 value) {
  if constexpr (S == Scope::node) {
    asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(&to), "l"(value));
  } else {
    asm volatile("st.relaxed.sys.global.u64 [%0], %1;" ::"l"(&to), "l"(value));
  }
}

/// An acquire at system scope, for a word that the host or another node stores.
RINGLET_DETAIL_INLINE u32 load_acquire(const u32& from) {
  u32 value;
  asm volatile("ld.acquire.sys.global.u32 %0, [%1];" : "=r"(value) : "l"(&from) : "memory");
  return value;
}

RINGLET_DETAIL_INLINE u32 fetch_add(u32& to, u32 amount) {
  u32 old;
  asm volatile("atom.relaxed.gpu.global.add.u32 %0, [%1], %2;" : "=r"(old) : "l"(&to), "r"(amount));
  return old;
}

RINGLET_DETAIL_INLINE u64 fetch_add(u64& to, u64 amount) {
  u64 old;
  asm volatile("atom.relaxed.gpu.global.add.u64 %0, [%1], %2;" : "=l"(old) : "l"(&to), "l"(amount));
  return old;
}

RINGLET_DETAIL_INLINE void raise_to(u64& to, u64 least) {
  asm volatile("red.relaxed.gpu.global.max.u64 [%0], %1;" ::"l"(&to), "l"(least));
}

RINGLET_DETAIL_INLINE bool replace(u64& cell, u64 expected, u64 value) {
  u64 old;
  asm volatile("atom.relaxed.gpu.global.cas.b64 %0, [%1], %2, %3;"
               : "=l"(old)
               : "l"(&cell), "l"(expected), "l"(value));
  return old == expected;
}

RINGLET_DETAIL_INLINE void add(u32& to, u32 amount) {
  asm volatile("red.relaxed.gpu.global.add.u32 [%0], %1;" ::"l"(&to), "r"(amount));
}

RINGLET_DETAIL_INLINE void add(u64& to, u64 amount) {
  asm volatile("red.relaxed.gpu.global.add.u64 [%0], %1;" ::"l"(&to), "l"(amount));
}

/// Empties a cell and returns what it held, with the ordering of `observe`.
RINGLET_DETAIL_INLINE u32 take_cell(u32& cell) {
  u32 old;
  asm volatile("atom.relaxed.gpu.global.exch.b32 %0, [%1], 0;" : "=r"(old) : "l"(&cell));
  return old;
}

RINGLET_DETAIL_INLINE u64 take_cell(u64& cell) {
  u64 old;
  asm volatile("atom.relaxed.gpu.global.exch.b64 %0, [%1], 0;" : "=l"(old) : "l"(&cell));
  return old;
}

RINGLET_DETAIL_INLINE u32 exchange(u32& cell, u32 value) {
  u32 old;
  asm volatile("atom.relaxed.gpu.global.exch.b32 %0, [%1], %2;"
               : "=r"(old)
               : "l"(&cell), "r"(value));
  return old;
}

RINGLET_DETAIL_INLINE u64 exchange(u64& cell, u64 value) {
  u64 old;
  asm volatile("atom.relaxed.gpu.global.exch.b64 %0, [%1], %2;"
               : "=l"(old)
               : "l"(&cell), "l"(value));
  return old;
}

/// Fills a cell if it is empty, with release order.
RINGLET_DETAIL_INLINE bool fill_cell(u32& cell, u32 value) {
  u32 old;
  asm volatile("atom.release.gpu.global.cas.b32 %0, [%1], 0, %2;"
               : "=r"(old)
               : "l"(&cell), "r"(value)
               : "memory");
  return old == 0;
}

RINGLET_DETAIL_INLINE bool fill_cell(u64& cell, u64 value) {
  u64 old;
  asm volatile("atom.release.gpu.global.cas.b64 %0, [%1], 0, %2;"
               : "=l"(old)
               : "l"(&cell), "l"(value)
               : "memory");
  return old == 0;
}

// b128 is one access in the PTX memory model; a vector access would be several. The word comes out
// in quarters, or else the compiler would test its flags with 64-bit instructions.
#define RINGLET_DETAIL_LOAD_WORD(scope)                                         \
  asm volatile("{.reg .b128 w; .reg .b64 c, p; ld.relaxed." scope               \
               ".global.L1::no_allocate.b128 w, [%4];"                          \
               "mov.b128 {c, p}, w; mov.b64 {%0, %1}, c; mov.b64 {%2, %3}, p;}" \
               : "=r"(part[0]), "=r"(part[1]), "=r"(part[2]), "=r"(part[3])     \
               : "l"(&from))

template <Scope S>
RINGLET_DETAIL_INLINE Word observe_word(const Word& from) {
  u32 part[4];
  if constexpr (S == Scope::node) {
    RINGLET_DETAIL_LOAD_WORD("gpu");
  } else {
    RINGLET_DETAIL_LOAD_WORD("sys");
  }
  return {part[0] | u64{part[1]} << 32, part[2] | u64{part[3]} << 32};
}

template <Scope S>
RINGLET_DETAIL_INLINE void publish_word(Word& to, Word word) {
  if constexpr (S == Scope::node) {
    asm volatile(
        "{.reg .b128 w; mov.b128 w, {%1, %2}; st.relaxed.gpu.global.b128 [%0], w;}" ::"l"(&to),
        "l"(word.control), "l"(word.payload));
  } else {
    asm volatile(
        "{.reg .b128 w; mov.b128 w, {%1, %2}; st.relaxed.sys.global.b128 [%0], w;}" ::"l"(&to),
        "l"(word.control), "l"(word.payload));
  }
}

/// A `publish_word` at node scope that is a release. Unlike `fence`, it leaves L1 as it is.
RINGLET_DETAIL_INLINE void release_word(Word& to, Word word) {
  asm volatile(
      "{.reg .b128 w; mov.b128 w, {%1, %2}; st.release.gpu.global.b128 [%0], w;}" ::"l"(&to),
      "l"(word.control), "l"(word.payload)
      : "memory");
}

/// A predicated `publish_word` at node scope. Given an `if`, the compiler would emit a branch.
RINGLET_DETAIL_INLINE void publish_word_if(bool wanted, Word& to, Word word) {
  asm volatile(
      "{.reg .b128 w; .reg .pred p; setp.ne.u32 p, %3, 0; mov.b128 w, {%1, %2}; @p "
      "st.relaxed.gpu.global.b128 [%0], w;}" ::"l"(&to),
      "l"(word.control), "l"(word.payload), "r"(wanted ? 1 : 0));
}

/// The whole warp calls it, each thread with its own place, and only the first adds and gets the
/// old value. Given an `if`, the compiler would emit slow code to combine the threads' atomics.
RINGLET_DETAIL_INLINE u32 fetch_add_once(u32 own, u32& to, u32 amount) {
  u32 old = 0;
  asm volatile(
      "{.reg .pred p; setp.eq.u32 p, %3, 0; @p atom.relaxed.gpu.global.add.u32 %0, [%1], %2;}"
      : "+r"(old)
      : "l"(&to + own), "r"(amount), "r"(own));
  return old;
}

/// Turns the `observe`s before it into acquires, and the `publish`es after it into releases.
template <Scope S>
RINGLET_DETAIL_INLINE void fence() {
  if constexpr (S == Scope::node) {
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
  } else {
    asm volatile("fence.acq_rel.sys;" ::: "memory");
  }
}

/// The acquiring half of `fence<Scope::system>`. It only empties L1, on the GPUs that have it.
/// A `load_acquire` with an unused value is no substitute: CUDA 13.0's assembler may give it the
/// wrong predicate.
RINGLET_DETAIL_INLINE void acquire_fence() {
#if __CUDA_ARCH__ >= 900
  asm volatile("fence.acquire.sys;" ::: "memory");
#else
  fence<Scope::system>();
#endif
}

/// The releasing half of `fence<Scope::node>`. It leaves L1 as it is, on the GPUs that have it.
RINGLET_DETAIL_INLINE void release_fence() {
#if __CUDA_ARCH__ >= 900
  asm volatile("fence.release.gpu;" ::: "memory");
#else
  fence<Scope::node>();
#endif
}

/// Pauses for one step of a wait for another worker, such as one in the middle of a send.
RINGLET_DETAIL_INLINE void back_off(u32 nanoseconds = 32) {
  __nanosleep(nanoseconds < 8192 ? nanoseconds : 8192);
}

/// Reads a value that stays constant during a lease, in as few loads as possible, and keeps it in
/// L1 in preference to the actors' states.
template <class T>
RINGLET_DETAIL_INLINE T read_table(const T& from) {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8 || sizeof(T) % 16 == 0);
  u32 parts[sizeof(T) / 4];
  if constexpr (sizeof(T) == 4) {
    asm("ld.global.nc.L1::evict_last.u32 %0, [%1];" : "=r"(parts[0]) : "l"(&from));
  } else if constexpr (sizeof(T) == 8) {
    asm("ld.global.nc.L1::evict_last.v2.u32 {%0, %1}, [%2];"
        : "=r"(parts[0]), "=r"(parts[1])
        : "l"(&from));
  } else {
    RINGLET_DETAIL_UNROLL
    for (u32 i = 0; i < sizeof(T) / 4; i += 4) {
      asm("ld.global.nc.L1::evict_last.v4.u32 {%0, %1, %2, %3}, [%4];"
          : "=r"(parts[i]), "=r"(parts[i + 1]), "=r"(parts[i + 2]), "=r"(parts[i + 3])
          : "l"(reinterpret_cast<const u32*>(&from) + i));
    }
  }
  T value;
  memcpy(&value, parts, sizeof value);
  return value;
}

/// Reads a value of 16 bytes that will not be wanted again soon, and leaves L1 as it is.
template <class T>
RINGLET_DETAIL_INLINE T read_once(const T& from) {
  u32 parts[4];
  asm volatile("ld.global.L1::no_allocate.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(parts[0]), "=r"(parts[1]), "=r"(parts[2]), "=r"(parts[3])
               : "l"(&from)
               : "memory");
  T value;
  static_assert(sizeof value == sizeof parts);
  memcpy(&value, parts, sizeof value);
  return value;
}

/// Whether `load_whole` and `store_whole` do better than the compiler, which gives a GPU an access
/// for each field. Where the threads' addresses are far apart, each access takes as long as a wide
/// one.
template <class T>
inline constexpr bool moves_in_words = alignof(T) >= sizeof(Word) && sizeof(T) <= 8 * sizeof(Word);

/// Copies a value from node memory in as few loads as possible.
template <class T>
RINGLET_DETAIL_INLINE T load_whole(const T& from) {
  if constexpr (moves_in_words<T>) {
    u32 parts[sizeof(T) / 4];
    RINGLET_DETAIL_UNROLL
    for (u32 i = 0; i < sizeof(T) / 4; i += 4) {
      asm volatile("ld.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                   : "=r"(parts[i]), "=r"(parts[i + 1]), "=r"(parts[i + 2]), "=r"(parts[i + 3])
                   : "l"(reinterpret_cast<const u32*>(&from) + i)
                   : "memory");
    }
    T value;
    memcpy(&value, parts, sizeof value);
    return value;
  } else {
    return from;
  }
}

template <class T>
RINGLET_DETAIL_INLINE void store_whole(T& to, const T& value) {
  if constexpr (moves_in_words<T>) {
    u32 parts[sizeof(T) / 4];
    memcpy(parts, &value, sizeof value);
    RINGLET_DETAIL_UNROLL
    for (u32 i = 0; i < sizeof(T) / 4; i += 4) {
      asm volatile(
          "st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(reinterpret_cast<u32*>(&to) + i),
          "r"(parts[i]), "r"(parts[i + 1]), "r"(parts[i + 2]), "r"(parts[i + 3])
          : "memory");
    }
  } else {
    to = value;
  }
}

/// Stores a value as `store_whole` does, into memory that has no type.
template <class T>
RINGLET_DETAIL_INLINE void store_bytes(std::byte* to, const T& value) {
  store_whole(*reinterpret_cast<T*>(to), value);
}

/// Copies a value that another worker has stored before the last barrier between the two.
template <class T>
RINGLET_DETAIL_INLINE T observe_bytes(const std::byte* from) {
  Word words[sizeof(T) / sizeof(Word)];
  RINGLET_DETAIL_UNROLL
  for (u32 i = 0; i < sizeof(T) / sizeof(Word); ++i)
    words[i] = observe_word<Scope::node>(reinterpret_cast<const Word*>(from)[i]);
  T value;
  memcpy(&value, words, sizeof value);
  return value;
}

/// The node's own clock.
RINGLET_DETAIL_INLINE u64 node_nanoseconds() {
  u64 now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

RINGLET_DETAIL_INLINE u32 bit_width(u64 value) {
  return static_cast<u32>(64 - __clzll(static_cast<long long>(value)));
}

/// Tells the compiler that the pointer is to global memory, so that it avoids generic addressing.
template <class T>
RINGLET_DETAIL_INLINE T* in_node_memory(T* pointer) {
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

/// Does the same for an address that was loaded as an integer. With `in_node_memory`, NVRTC 13.0
/// can fail on that with "Broken function found".
template <class T>
RINGLET_DETAIL_INLINE T* at_node_address(u64 address) {
  const void* generic = reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  return static_cast<T*>(__cvta_global_to_generic(__cvta_generic_to_global(generic)));
}

RINGLET_DETAIL_INLINE void copy_bytes(std::byte* to, const std::byte* from, std::size_t size) {
  memcpy(to, from, size);
}

#else

template <Scope = Scope::node, class T>
RINGLET_DETAIL_INLINE T observe(const T& from) {
  return __atomic_load_n(&from, __ATOMIC_ACQUIRE);
}

template <Scope = Scope::node, class T>
RINGLET_DETAIL_INLINE void publish(T& to, T value) {
  __atomic_store_n(&to, value, __ATOMIC_RELEASE);
}

RINGLET_DETAIL_INLINE u32 load_acquire(const u32& from) { return observe(from); }

RINGLET_DETAIL_INLINE u32 fetch_add(u32& to, u32 amount) {
  return __atomic_fetch_add(&to, amount, __ATOMIC_RELAXED);
}

RINGLET_DETAIL_INLINE u64 fetch_add(u64& to, u64 amount) {
  return __atomic_fetch_add(&to, amount, __ATOMIC_ACQ_REL);
}

RINGLET_DETAIL_INLINE bool replace(u64& cell, u64 expected, u64 value) {
  return __atomic_compare_exchange_n(&cell, &expected, value, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE);
}

/// This writes even if the value does not change, so that it always releases to the next
/// `take_cell`, as in `Deadlines::sweep`.
RINGLET_DETAIL_INLINE void raise_to(u64& to, u64 least) {
  for (u64 old = observe(to); !replace(to, old, old > least ? old : least);) old = observe(to);
}

template <class T>
RINGLET_DETAIL_INLINE void add(T& to, T amount) {
  __atomic_fetch_add(&to, amount, __ATOMIC_RELAXED);
}

template <class T>
RINGLET_DETAIL_INLINE T take_cell(T& cell) {
  return __atomic_exchange_n(&cell, T{0}, __ATOMIC_ACQUIRE);
}

template <class T>
RINGLET_DETAIL_INLINE T exchange(T& cell, std::type_identity_t<T> value) {
  return __atomic_exchange_n(&cell, value, __ATOMIC_ACQ_REL);
}

RINGLET_DETAIL_INLINE bool fill_cell(u32& cell, u32 value) {
  u32 empty = 0;
  return __atomic_compare_exchange_n(&cell, &empty, value, false, __ATOMIC_RELEASE,
                                     __ATOMIC_RELAXED);
}

RINGLET_DETAIL_INLINE bool fill_cell(u64& cell, u64 value) { return replace(cell, 0, value); }

// The payload is stored first and loaded last, so it is whole whenever `control` is current. When
// `control` is stale, the caller ignores a payload that may be changing.
template <Scope>
RINGLET_DETAIL_INLINE Word observe_word(const Word& from) {
  const u64 control = observe(from.control);
  return {control, __atomic_load_n(&from.payload, __ATOMIC_RELAXED)};
}

template <Scope>
RINGLET_DETAIL_INLINE void publish_word(Word& to, Word word) {
  __atomic_store_n(&to.payload, word.payload, __ATOMIC_RELAXED);
  publish(to.control, word.control);
}

RINGLET_DETAIL_INLINE void release_word(Word& to, Word word) {
  publish_word<Scope::node>(to, word);
}

template <Scope>
RINGLET_DETAIL_INLINE void fence() {}
RINGLET_DETAIL_INLINE void acquire_fence() {}
RINGLET_DETAIL_INLINE void release_fence() {}

RINGLET_DETAIL_INLINE void back_off(u32 /*nanoseconds*/ = 0) { sched_yield(); }

template <class T>
RINGLET_DETAIL_INLINE T read_table(const T& from) {
  return from;
}

template <class T>
RINGLET_DETAIL_INLINE T read_once(const T& from) {
  return from;
}

template <class T>
RINGLET_DETAIL_INLINE T load_whole(const T& from) {
  return from;
}

template <class T>
RINGLET_DETAIL_INLINE void store_whole(T& to, const T& value) {
  to = value;
}

template <class T>
RINGLET_DETAIL_INLINE void store_bytes(std::byte* to, const T& value) {
  __builtin_memcpy(to, &value, sizeof value);
}

template <class T>
RINGLET_DETAIL_INLINE T observe_bytes(const std::byte* from) {
  T value;
  __builtin_memcpy(static_cast<void*>(&value), from, sizeof value);
  return value;
}

/// The clock behind std::chrono::steady_clock.
RINGLET_DETAIL_INLINE u64 node_nanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<u64>(now.tv_sec) * 1'000'000'000 + static_cast<u64>(now.tv_nsec);
}

RINGLET_DETAIL_INLINE u32 bit_width(u64 value) {
  return value == 0 ? 0 : static_cast<u32>(64 - __builtin_clzll(value));
}

template <class T>
RINGLET_DETAIL_INLINE T* in_node_memory(T* pointer) {
  return pointer;
}

template <class T>
RINGLET_DETAIL_INLINE T* at_node_address(u64 address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

// A message's padding is copied along with the rest.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
RINGLET_DETAIL_INLINE void copy_bytes(std::byte* to, const std::byte* from, std::size_t size) {
  __builtin_memcpy(to, from, size);
}
#pragma GCC diagnostic pop

#endif

/// Keeps the stores to that object so far. g++ drops those that a destructor makes or follows.
RINGLET_DETAIL_INLINE void keep_stores([[maybe_unused]] const void* object) {
#ifndef __CUDACC_RTC__
  asm volatile("" : : "r"(object) : "memory");
#endif
}

template <class T>
RINGLET_DETAIL_INLINE const std::byte* bytes_of(const T& value) {
  return reinterpret_cast<const std::byte*>(&value);
}

template <class T>
RINGLET_DETAIL_INLINE std::byte* writable_bytes_of(T& value) {
  return reinterpret_cast<std::byte*>(&value);
}

/// Fills `to` from a message, which is aligned to 4 bytes only.
template <class T>
RINGLET_DETAIL_INLINE void copy_from(T& to, const u32* from) {
  copy_bytes(writable_bytes_of(to),
             static_cast<const std::byte*>(__builtin_assume_aligned(from, 4)), sizeof(T));
}

template <class T>
RINGLET_DETAIL_INLINE T read_as(const u32* from) {
  T value;
  copy_from(value, from);
  return value;
}

/// Does what `read_as` does, for a user's type, which need not have a default constructor.
template <class T>
RINGLET_DETAIL_INLINE T copy_of(const u32* from) {
  alignas(T) std::byte copy[sizeof(T)];
  copy_from(copy, from);
  return *reinterpret_cast<const T*>(copy);
}

}  // namespace ringlet::detail

// The threads that run one handler together: a single thread, a warp or a block. On the CPU one
// thread acts as every member in turn, and combines their values in the same order as a GPU does.
#pragma once

#include <ringlet/detail/wire/block.hpp>
#include <ringlet/traits.hpp>

namespace ringlet::detail {

inline constexpr u32 warp_size = 32;
/// The size of a block team. It takes the first threads of its block.
inline constexpr u32 team_warps = 8;
inline constexpr u32 team_threads = team_warps * warp_size;

constexpr u32 members_of(TeamSize team) {
  return team == TeamSize::none ? 1 : team == TeamSize::warp ? warp_size : team_threads;
}

/// A thread group's memory starts with this many bytes for passing values between its members. The
/// team's Scratch follows.
inline constexpr u32 exchange_bytes = 256;
inline constexpr u32 max_reduced_bytes = exchange_bytes / team_warps;

struct NoScratch {};

template <class A>
struct ScratchOf {
  using Type = NoScratch;
};
template <class A>
requires(traits_of<A>().team != TeamSize::none) && requires { typename A::Scratch; }
struct ScratchOf<A> {
  using Type = typename A::Scratch;
};

constexpr u32 thread_group_bytes(std::size_t scratch_bytes) {
  return exchange_bytes + static_cast<u32>(scratch_bytes > 16 ? scratch_bytes + 15 : 16) / 16 * 16;
}

template <class A>
constexpr u32 thread_group_bytes() {
  return thread_group_bytes(sizeof(typename ScratchOf<A>::Type));
}

template <u32 Size>
class ThreadGroup {
 public:
  static constexpr u32 size = Size;
  static constexpr bool parallel = on_gpu && Size > 1;

  RINGLET_DETAIL_INLINE explicit ThreadGroup(std::byte* memory = nullptr) : memory_(memory) {}

  RINGLET_DETAIL_INLINE std::byte* memory() const { return memory_; }
  RINGLET_DETAIL_INLINE std::byte* scratch() const { return memory_ + exchange_bytes; }
  RINGLET_DETAIL_INLINE static bool leads() { return !parallel || member() == 0; }

  RINGLET_DETAIL_INLINE static void sync() {
#ifdef __CUDACC_RTC__
    if constexpr (Size == warp_size) __syncwarp();
    if constexpr (Size == team_threads) meet_in_block<Size>();
#endif
  }

  /// Whether any member passes true. Every member must call it.
  RINGLET_DETAIL_INLINE bool any(bool own) const {
#ifdef __CUDACC_RTC__
    if constexpr (Size == warp_size) return __any_sync(~0U, own) != 0;
    if constexpr (Size == team_threads) {
      // A barrier could take the vote itself, but synccheck refuses one that does so for a part of
      // a block, once a warp has diverged or the warps have come from different calls.
      return reduce([own](u32 /*member*/) { return own; }, [](bool a, bool b) { return a || b; });
    }
#endif
    return own;
  }

  /// The leader runs `work` between two barriers, and every member gets its result.
  template <class Work>
  RINGLET_DETAIL_INLINE auto run_on_leader(Work work) const {
    using Result = decltype(work());
    if constexpr (!parallel && std::is_void_v<Result>) {
      work();
    } else if constexpr (std::is_void_v<Result>) {
      sync();
      if (leads()) work();
      sync();
    } else {
      static_assert(std::is_trivially_copyable_v<Result> && sizeof(Result) <= exchange_bytes &&
                        alignof(Result) <= 16,
                    "a value that a team shares is trivially copyable, of at most 256 bytes");
      if constexpr (parallel) {
        run_on_leader([&] { store(0, work()); });
        return *reinterpret_cast<const Result*>(memory_);
      } else {
        return work();
      }
    }
  }

  /// Runs `work(member)` for each member, between two barriers.
  template <class Work>
  RINGLET_DETAIL_INLINE static void each(Work work) {
    if constexpr (parallel) {
      sync();
      work(member());
      sync();
    } else {
      for (u32 i = 0; i < Size; ++i) work(i);
    }
  }

  /// Combines `work(member)` over all members, in a fixed order: neighbours first, then
  /// neighbouring pairs, and so on. Every member gets the result.
  template <class Work, class Combine>
  RINGLET_DETAIL_INLINE auto reduce(Work work, Combine combine) const {
    using T = decltype(work(u32{}));
    static_assert(
        std::is_trivially_copyable_v<T> && sizeof(T) <= max_reduced_bytes && alignof(T) <= 16,
        "a value that a team reduces is trivially copyable, of at most 32 bytes");
    constexpr u32 count = parallel ? Size / warp_size : Size;
    T values[count];
    if constexpr (parallel) {
      sync();
      const T whole = reduce_warp(work(member()), combine);
      if (member() % warp_size == 0) store(member() / warp_size, whole);
      sync();
      for (u32 i = 0; i < count; ++i) values[i] = reinterpret_cast<const T*>(memory_)[i];
    } else {
      for (u32 i = 0; i < count; ++i) values[i] = work(i);
    }
    for (u32 distance = 1; distance < count; distance *= 2) {
      for (u32 i = 0; i < count; i += 2 * distance) {
        values[i] = combine(values[i], values[i + distance]);
      }
    }
    return values[0];
  }

 private:
  RINGLET_DETAIL_INLINE static u32 member() {
#ifdef __CUDACC_RTC__
    return threadIdx.x % Size;
#else
    return 0;
#endif
  }

  template <class T>
  RINGLET_DETAIL_INLINE void store(u32 place, const T& value) const {
    copy_bytes(writable_bytes_of(reinterpret_cast<T*>(memory_)[place]), bytes_of(value), sizeof(T));
  }

  /// Combines the values of a warp's threads. Only its first thread gets the result.
  template <class T, class Combine>
  RINGLET_DETAIL_INLINE static T reduce_warp(T value, [[maybe_unused]] Combine combine) {
#ifdef __CUDACC_RTC__
    for (u32 distance = 1; distance < warp_size; distance *= 2) {
      u32 parts[(sizeof(T) + 3) / 4] = {};
      copy_bytes(writable_bytes_of(parts), bytes_of(value), sizeof(T));
      for (u32& part : parts) part = __shfl_down_sync(~0U, part, distance);
      if (member() % (2 * distance) == 0) value = combine(value, read_as<T>(parts));
    }
#endif
    return value;
  }

  std::byte* memory_;
};

using SingleThread = ThreadGroup<1>;

template <class A>
using ThreadGroupOf = ThreadGroup<members_of(traits_of<A>().team)>;

}  // namespace ringlet::detail

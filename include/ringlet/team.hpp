#pragma once

#include <cstddef>
#include <cstdint>
#include <ringlet/context.hpp>
#include <ringlet/detail/node/thread_group.hpp>

namespace ringlet {

/// The warp or block that runs a handler of A, in place of a Context.
///
/// Every member runs the handler's body with the same values, and so takes the same path. They do
/// different things only inside a section: a callable given to one of the calls below. Each section
/// has a barrier before and after it, and only a section may write the state, the scratch or a
/// buffer. Sections do not nest. The CPU runs the body once, and a section for each member in turn.
template <class A>
class Team {
 public:
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  /// 32 or 256.
  static constexpr std::uint32_t size() { return detail::ThreadGroupOf<A>::size; }

  RINGLET_DETAIL_INLINE Ref<A> self() const { return context_.self(); }
  RINGLET_DETAIL_INLINE std::uint32_t index() const { return context_.index(); }

  template <class T>
  RINGLET_DETAIL_INLINE std::span<T> view(Buffer<T> buffer) {
    return context_.view(buffer);
  }

  /// The actor's `Scratch`, in shared memory. It holds anything when the handler starts.
  RINGLET_DETAIL_INLINE auto& scratch() const {
    return *reinterpret_cast<typename A::Scratch*>(thread_group().scratch());
  }

  /// Runs `work(member)`, or `work(member, A& state)`, for each member. No member may use what
  /// another writes in the same section.
  template <class Work>
  RINGLET_DETAIL_INLINE void each_member(Work work) {
    thread_group().each([&](std::uint32_t member) { run(work, member); });
  }

  /// The same for each `i` below `count`. Member `m` takes `m`, `m + size()`, and so on.
  template <class Work>
  RINGLET_DETAIL_INLINE void for_each(std::size_t count, Work work) {
    thread_group().each([&](std::uint32_t member) {
      for (std::size_t i = member; i < count; i += size()) run(work, i);
    });
  }

  /// Combines `work(member)` over the members, in a fixed tree that keeps their order.
  template <class Work, class Combine>
  RINGLET_DETAIL_INLINE auto reduce(Work work, Combine combine) {
    return thread_group().reduce([&](std::uint32_t member) { return run(work, member); }, combine);
  }

  /// Adds up `work(i)` for each `i` below `count`, in an order that depends on nothing else.
  template <class Work>
  RINGLET_DETAIL_INLINE auto sum(std::size_t count, Work work) {
    using T = decltype(run(work, count));
    return thread_group().reduce(
        [&](std::uint32_t member) {
          T total{};
          for (std::size_t i = member; i < count; i += size()) total += run(work, i);
          return total;
        },
        [](T a, T b) { return a += b; });
  }

  /// One member runs `work` on the state, on the context, or on both in that order, and all get its
  /// result. This is where a team sends.
  template <class Work>
  RINGLET_DETAIL_INLINE auto once(Work work) {
    detail::Access::release_views(context_);
    return thread_group().decide([&] {
      if constexpr (requires { work(state_, context_); }) {
        return work(state_, context_);
      } else if constexpr (requires { work(state_); }) {
        return work(state_);
      } else {
        return work(context_);
      }
    });
  }

 private:
  friend struct detail::Access;

  template <class Members>
  RINGLET_DETAIL_INLINE Team(Members members, A& state, Context<A>& context)
      : memory_(members.memory()), state_(state), context_(context) {}

  RINGLET_DETAIL_INLINE auto thread_group() const { return detail::ThreadGroupOf<A>{memory_}; }

  template <class Work, class Index>
  RINGLET_DETAIL_INLINE auto run(Work& work, Index i) {
    if constexpr (requires { work(i, state_); }) {
      return work(i, state_);
    } else {
      return work(i);
    }
  }

  std::byte* memory_;
  A& state_;
  Context<A>& context_;
};

}  // namespace ringlet

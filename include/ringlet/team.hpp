/// @file
/// `Team`, with which a warp or a block runs one handler.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ringlet/context.hpp>
#include <ringlet/detail/node/thread_group.hpp>

namespace ringlet {

/// The warp or block that runs a handler, which takes it in place of a `Context`.
///
/// The actor needs `Traits::team`, and the handler must be `const`. Every member runs the handler's
/// body with the same values, and so takes the same path. Members do different things only inside a
/// section: the callable given to `each_member`, `for_each`, `reduce`, `sum` or `once`.
///
/// - Each section has a barrier before and after it. Sections do not nest.
/// - Only a section may write the state, the scratch or a buffer. To write the state, it takes an
///   `A&` parameter.
/// - In one section, no member may read or write what another writes.
/// - A section must not assign to the body's local variables, since each member has its own on a
///   GPU.
///
/// The CPU backend runs the body once, and each section for every member in turn. A handler that
/// keeps these rules gives the same results on both backends. No call throws, and a value that is
/// too large fails to compile. See [Teams](docs/teams.md).
///
/// @code
/// struct Dot { ringlet::Buffer<const float> other; };
///
/// struct Vector {
///   static constexpr ringlet::Traits traits{.team = ringlet::TeamSize::warp};
///   ringlet::Buffer<const float> mine;
///
///   float on(ringlet::Team<Vector>& team, Dot dot) const {
///     const auto a = team.view(mine);
///     const auto b = team.view(dot.other);
///     return team.sum(a.size(), [&](std::size_t i) { return a[i] * b[i]; });
///   }
/// };
/// RINGLET_ACTOR(Vector, Dot);
/// @endcode
///
/// @tparam A The actor's type.
/// @threads Only the handler that was given it may use it, until that handler returns.
template <class A>
class Team {
 public:
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  /// The number of members: 32 for a warp, and 256 for a block.
  static constexpr std::uint32_t size() { return detail::ThreadGroupOf<A>::size; }

  /// This actor's address, as `Context::self` gives it.
  RINGLET_DETAIL_INLINE Ref<A> self() const { return context_.self(); }
  /// This actor's index in its group, as `Context::index` gives it. It is not a member's index.
  RINGLET_DETAIL_INLINE std::uint32_t index() const { return context_.index(); }

  /// Opens a buffer, as `Context::view` does. The body or a section may call it.
  /// @param buffer The buffer to open.
  /// @return Its elements, valid until the handler returns. The span is empty if the buffer is
  ///   null. It is also empty if the buffer was released or is only on another rank; the handler
  ///   then fails, and that is a reported loss.
  template <class T>
  RINGLET_DETAIL_INLINE std::span<T> view(Buffer<T> buffer) {
    return context_.view(buffer);
  }

  /// The actor's nested `struct Scratch`, in shared memory.
  ///
  /// Its contents are unspecified when the handler starts. It has at most 4 KiB for a warp and 32
  /// KiB for a block, less the state for a dedicated actor.
  RINGLET_DETAIL_INLINE auto& scratch() const {
    return *reinterpret_cast<typename A::Scratch*>(thread_group().scratch());
  }

  /// Runs a section once in each member.
  /// @param work Called as `work(member)` or `work(member, state)`, where `member` is a
  ///   `std::uint32_t` below `size()` and `state` is an `A&`.
  template <class Work>
  RINGLET_DETAIL_INLINE void each_member(Work work) {
    thread_group().each([&](std::uint32_t member) { run(work, member); });
  }

  /// Runs a section once for each index in a range. Member `m` takes `m`, `m + size()`, and so on.
  /// @param count The number of indices.
  /// @param work Called as `work(i)` or `work(i, state)` for each `std::size_t` below `count`.
  template <class Work>
  RINGLET_DETAIL_INLINE void for_each(std::size_t count, Work work) {
    thread_group().each([&](std::uint32_t member) {
      for (std::size_t i = member; i < count; i += size()) run(work, i);
    });
  }

  /// Runs a section once in each member, and combines the results.
  ///
  /// Neighbours are combined first, then neighbouring pairs, and so on, so the order is the same on
  /// both backends.
  /// @param work Called as `work(member)` or `work(member, state)`. Its result must be trivially
  ///   copyable, of at most 32 bytes, and have a default constructor.
  /// @param combine Called as `combine(a, b)` to merge two results, where `a` is from the lower
  ///   members.
  /// @return The combined result, in every member.
  template <class Work, class Combine>
  RINGLET_DETAIL_INLINE auto reduce(Work work, Combine combine) {
    return thread_group().reduce([&](std::uint32_t member) { return run(work, member); }, combine);
  }

  /// Runs a section once for each index in a range, and adds up the results.
  ///
  /// Each member adds its own indices in order, as `for_each` deals them out, and those totals are
  /// reduced. So a floating-point sum is the same in every run and on both backends.
  /// @param count The number of indices.
  /// @param work Called as `work(i)` or `work(i, state)` for each `std::size_t` below `count`. Its
  ///   result needs `+=`, and has the limits that `reduce` gives.
  /// @return The sum, in every member. It is value-initialised if `count` is zero.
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

  /// Runs a section in one member, which may use the actor's `Context`.
  ///
  /// This is where a team sends, spawns, sets timers or fails. Those calls need their usual traits.
  /// A message sent here comes after what all members wrote to buffers in earlier sections.
  /// @param work Called as `work(state, ctx)`, `work(state)` or `work(ctx)`, with an `A&` and a
  ///   `Context<A>&`. Its result is `void`, or trivially copyable and of at most 256 bytes.
  /// @return The result of `work`, in every member.
  template <class Work>
  RINGLET_DETAIL_INLINE auto once(Work work) {
    detail::Access::release_views(context_);
    return thread_group().run_on_leader([&] {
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

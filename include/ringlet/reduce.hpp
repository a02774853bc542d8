/// @file
/// `Reduce`, which names how a reduction combines its answers.
#pragma once

#include <cstdint>
#include <ringlet/detail/types/handlers.hpp>
#include <type_traits>

namespace ringlet {

namespace detail {

/// Checkpoints hold the numbers of these two enumerations. A `checked_sum` is one of integers that
/// fails where a `sum` would wrap around, as Python needs.
enum class ReduceOperation : u8 { sum, minimum, maximum, combine, checked_sum };
enum class NumberKind : u8 { none, signed_integer, unsigned_integer, floating };

template <ReduceOperation Operation>
struct ReduceTag {};

}  // namespace detail

/// The ways in which `System::reduce` and `Context::reduce` combine answers.
///
/// None of them depends on timing, on the backend or on where the actors live. See
/// [Reductions and combining](docs/reductions.md).
///
/// @code
/// std::int64_t all = system.reduce(counters, Total{}, ringlet::Reduce::sum).get();
/// @endcode
struct Reduce {
  /// Adds numbers. The result is a `std::int64_t`, a `std::uint64_t` or a `double`, as the answers
  /// are signed, unsigned or floating. It counts the answers that are `true` if they are `bool`s.
  static constexpr detail::ReduceTag<detail::ReduceOperation::sum> sum{};
  /// Gives the least of the numbers, or NaN if any is NaN.
  static constexpr detail::ReduceTag<detail::ReduceOperation::minimum> minimum{};
  /// Gives the greatest of the numbers, or NaN if any is NaN.
  static constexpr detail::ReduceTag<detail::ReduceOperation::maximum> maximum{};
  /// Combines the answers with their type's `ringlet_combine`, which must be associative.
  static constexpr detail::ReduceTag<detail::ReduceOperation::combine> combine{};
};

namespace detail {

/// Whether T declares how two answers of that type become one.
template <class T>
inline constexpr bool is_combinable = requires(const T& value) {
  requires std::is_same_v<decltype(ringlet_combine(value, value)), T>;
};

inline constexpr u32 max_question_bytes = max_inline_bytes;
inline constexpr u32 max_combined_answer_bytes = 1024;

template <class R>
constexpr NumberKind number_kind_of() {
  if constexpr (std::is_arithmetic_v<R>) {
    return sizeof(R) > sizeof(u64)       ? NumberKind::none
           : std::is_floating_point_v<R> ? NumberKind::floating
           : std::is_signed_v<R>         ? NumberKind::signed_integer
                                         : NumberKind::unsigned_integer;
  } else {
    return NumberKind::none;
  }
}

/// The type in which a reduction holds a number.
template <class R>
using Widened = std::conditional_t<std::is_floating_point_v<R>, double,
                                   std::conditional_t<std::is_signed_v<R>, std::int64_t, u64>>;

constexpr bool is_sum(ReduceOperation operation) {
  return operation == ReduceOperation::sum || operation == ReduceOperation::checked_sum;
}

/// Whether a reduction can combine answers of that type with their own function.
template <class R>
constexpr bool has_own_reduction() {
  if constexpr (std::is_void_v<R>) {
    return false;
  } else {
    return is_combinable<R> && !is_packed<R> && std::is_default_constructible_v<R> &&
           sizeof(R) <= max_combined_answer_bytes;
  }
}

/// What the engine must know of a reduction's answers.
struct ReductionKind {
  ReduceOperation operation;
  NumberKind number;
  u16 result_bytes;

  /// The size of an answer as the reduction holds it.
  constexpr u32 value_bytes() const {
    return operation == ReduceOperation::combine ? result_bytes : sizeof(u64);
  }
};

template <class Actor, class Message>
struct ReducedHandlerMustReturnItsAnswerAndNotTakeAPromise;
template <class Answer>
struct SumMinimumAndMaximumNeedANumberAsTheAnswer;
template <class Answer>
struct CombineNeedsAnAnswerOfAtMost1KiBWithRingletCombineAndADefaultConstructor;
template <class Message>
struct ReducedMessageMustHaveAFixedSizeOfAtMost8KiB;

/// The reduction that asks actors of type A an M. It fails to compile if there is none.
template <class A, class M, ReduceOperation Operation>
struct ReductionOf {
  using Reply = typename Accepted<A, M>::Reply;
  static constexpr bool is_own = Operation == ReduceOperation::combine;
  static_assert(
      sizeof(typename FirstOf<
             Unless<!is_packed<M> && sizeof(M) <= max_question_bytes,
                    ReducedMessageMustHaveAFixedSizeOfAtMost8KiB<M>>,
             Unless<!HandlerOf<A, M>::takes_promise,
                    ReducedHandlerMustReturnItsAnswerAndNotTakeAPromise<A, M>>,
             Unless<is_own || number_kind_of<Reply>() != NumberKind::none,
                    SumMinimumAndMaximumNeedANumberAsTheAnswer<Reply>>,
             Unless<!is_own || has_own_reduction<Reply>(),
                    CombineNeedsAnAnswerOfAtMost1KiBWithRingletCombineAndADefaultConstructor<
                        Reply>>>::Type) != 0);

  using Result = std::conditional_t<is_sum(Operation), Widened<Reply>, Reply>;
  static constexpr ReductionKind kind{Operation, number_kind_of<Reply>(), sizeof(Result)};
};

}  // namespace detail
}  // namespace ringlet

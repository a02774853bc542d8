// What RINGLET_ACTOR declares, and how a message finds its handler at compile time.
#pragma once

#include <ringlet/detail/types/codec.hpp>
#include <ringlet/detail/wire/slot.hpp>
#include <ringlet/traits.hpp>
#include <type_traits>

/// Makes argument-dependent lookup search the global namespace too, so that RINGLET_ACTOR may stand
/// there or in the actor's own namespace.
struct RingletDetailAnchor;

namespace ringlet {

template <class R>
class Promise;
template <class A>
class Team;
template <class R, class Tag>
struct Answer;

namespace detail {

// A user's mistake is reported as the use of one of these incomplete types, because every compiler
// prints such a type, arguments and all, on the first line of the error.
template <class Receiver, class Message>
struct ReceiverDoesNotAcceptMessage;
template <class Actor>
struct ActorLacksRingletActorDeclaration;
template <class Actor, class Message>
struct ActorHasNoPublicHandlerOfADocumentedFormFor;
template <class Actor, class Message>
struct ActorHasSeveralHandlersForMessage;
template <class Actor, class Message>
struct ActorListsMessageTwice;
template <class Actor>
struct ActorListsMoreThan256Messages;
template <class Type>
struct TypeIsNotTriviallyCopyable;
template <class Type>
struct PointerCannotBeSentUseABuffer;
template <class Type>
struct MessageIsLargerThan64KiB;
template <class Type>
struct MessageIsAlignedToMoreThan16Bytes;
template <class Actor>
struct ActorIsAlignedToMoreThan256Bytes;
template <class Actor>
struct ActorIsLargerThan1GiB;
template <class Actor>
struct ActorsTraitsMustBeStaticConstexpr;
template <class Actor>
struct HookMustBePublicAndTakeNothingOrTheContext;

template <class Actor>
struct ActorNeedsTeamInItsTraits;
template <class Actor>
struct ActorNeedsTimersInItsTraits;
template <class Actor>
struct ActorNeedsLifecycleInItsTraits;
template <class Actor>
struct ActorNeedsPhasesInItsTraits;
template <class Actor>
struct ActorNeedsConstantsInItsTraits;
template <class Actor>
struct ActorNeedsTimelineInItsTraits;
template <class Actor>
struct ActorOnATimelineCannotHaveTimersOrATeam;
template <class Actor>
struct ConstantsMustHaveAFixedSizeAndADefaultValue;
template <class Actor, class Message>
struct HandlerThatTakesATeamMustBeConst;

struct NoProblem {};

template <class M>
inline constexpr bool is_answer = false;
template <class R, class Tag>
inline constexpr bool is_answer<Answer<R, Tag>> = true;

/// The header bit for a message of this type.
template <class M>
constexpr u64 packing_of() {
  return is_packed<M> ? packed_bit : 0;
}

/// NoProblem if the condition holds, and otherwise the incomplete type that names the mistake.
template <bool Holds, class Problem>
using Unless = std::conditional_t<Holds, NoProblem, Problem>;

/// One check's result. Folding with `|` keeps the first result that is a problem.
template <class Result>
struct Verdict {
  using Type = Result;

  template <class Later>
  std::conditional_t<std::is_same_v<Result, NoProblem>, Verdict<Later>, Verdict> operator|(
      Verdict<Later> later) const;
};

/// `Type` is the first of the results that is a problem, so that the user sees only one error.
template <class... Results>
struct FirstOf {
  using Type = typename decltype((Verdict<NoProblem>{} | ... | Verdict<Results>{}))::Type;
};

/// Each message type and answer type instantiates this. With RINGLET_DETAIL_EXPORTING, that puts
/// the type into the debug information, where src/declarations finds it through the name `marker`.
template <class M>
struct MessageMarker {
#ifdef RINGLET_DETAIL_EXPORTING
  [[gnu::used]] static void marker(M* /*message*/) {}
#endif
};

template <class M>
struct MessageProblem
    : MessageMarker<M>,
      FirstOf<Unless<std::is_trivially_copyable_v<M>, TypeIsNotTriviallyCopyable<M>>,
              Unless<!std::is_pointer_v<M>, PointerCannotBeSentUseABuffer<M>>,
              Unless<sizeof(M) <= max_message_bytes, MessageIsLargerThan64KiB<M>>,
              Unless<alignof(M) <= max_message_alignment, MessageIsAlignedToMoreThan16Bytes<M>>> {};
template <>
struct MessageProblem<void> : MessageMarker<void>, FirstOf<> {};

template <class M>
inline constexpr bool is_message = sizeof(typename MessageProblem<M>::Type) != 0;

/// Carries a type as a value. `Anchor` adds the global namespace to argument-dependent lookup.
template <class T, class Anchor = ::RingletDetailAnchor>
struct Tag {
  using Type = T;
};

/// Whether a container's header was included before A was first asked about; see storage.hpp.
template <class A>
inline constexpr bool may_use_containers = requires {
  containers_are_included(Tag<A>{});
};

template <class... Types>
struct TypeList {};

/// For a container, `Type` is a TypeList of the elements of each Storage that it has, in order.
template <class T>
struct ElementTypes {};

template <class T>
concept Container = requires {
  typename ElementTypes<T>::Type;
};

/// The list that a RINGLET_ACTOR gives. It is the return type of the `ringlet_declaration` overload
/// that the macro defines.
template <class A, class... Messages>
struct Declared {
  using Key = Tag<A>;
  static constexpr u32 message_count = sizeof...(Messages);

  /// The position of M in the list, or `message_count` if M is not listed.
  template <class M>
  static constexpr u32 position_of() {
    u32 position = 0;
    static_cast<void>(((!std::is_same_v<M, Messages> && (++position, true)) && ...));
    return position;
  }

  template <class M>
  static constexpr u32 listings_of = (u32{std::is_same_v<M, Messages>} + ... + 0);
};

/// Finds A's Declared by argument-dependent lookup. The primary template reports a missing
/// RINGLET_ACTOR.
template <class A>
struct Declaration {
  static_assert(sizeof(ActorLacksRingletActorDeclaration<A>) != 0);
};
template <class A>
requires requires { ringlet_declaration(Tag<A>{}); }
struct Declaration<A> {
  using Type = decltype(ringlet_declaration(Tag<A>{}));
};

template <class A>
using DeclarationOf = typename Declaration<A>::Type;

/// Converts to M and to nothing else, so that a double does not reach `on(int)`.
template <class M>
struct Exactly {
  template <class T, class = std::enable_if_t<std::is_same_v<std::remove_cv_t<T>, M>>>
  operator T() const;
};

template <class T>
T&& any();

/// Deduces R from the overload of `on` that takes the parameters `Before` and then a `Promise<R>`.
template <class... Before>
struct Promised {
  template <class C, class R>
  static Tag<R> in(void (C::*)(Before..., Promise<R>));
  template <class C, class R>
  static Tag<R> in(void (C::*)(Before..., Promise<R>) const);
  template <class R>
  static Tag<R> in(void (*)(Before..., Promise<R>));
};

/// Counts A's handlers for M whose leading parameters are `Lead`: nothing, the context or the team.
template <class A, class M, class... Lead>
struct Candidates {
  static constexpr bool returning = requires { any<A&>().on(any<Lead>()..., Exactly<M>{}); };
  static constexpr bool promising_copy = requires { Promised<Lead..., M>::in(&A::on); };
  static constexpr bool promising_reference = requires { Promised<Lead..., const M&>::in(&A::on); };
  static constexpr u32 count = u32{returning} + u32{promising_copy} + u32{promising_reference};

  static auto reply() {
    if constexpr (count != 1) {
      return Tag<void>{};
    } else if constexpr (promising_copy) {
      return decltype(Promised<Lead..., M>::in(&A::on)){};
    } else if constexpr (promising_reference) {
      return decltype(Promised<Lead..., const M&>::in(&A::on)){};
    } else {
      return Tag<std::remove_cvref_t<decltype(any<A&>().on(any<Lead>()..., any<const M&>()))>>{};
    }
  }
};

/// The form of A's handler for M. It is valid only if `count` is one.
template <class A, class M>
struct HandlerOf {
  using Bare = Candidates<A, M>;
  using Full = Candidates<A, M, Context<A>&>;
  using Shared = Candidates<A, M, Team<A>&>;

  static constexpr bool takes_context = Full::count != 0;
  // A first parameter of `auto&` matches both a context and a team, and counts as a context.
  static constexpr bool takes_team = !takes_context && Shared::count != 0;
  using Chosen =
      std::conditional_t<takes_context, Full, std::conditional_t<takes_team, Shared, Bare>>;

  static constexpr u32 count = Bare::count + Full::count + (takes_team ? Shared::count : 0);
  static constexpr bool takes_promise = !Chosen::returning;
  using Reply = typename decltype(Chosen::reply())::Type;
};

/// False if A's handler for M takes a team and cannot be called on a const A.
template <class A, class M>
constexpr bool leaves_state_alone() {
  using Handler = HandlerOf<A, M>;
  if constexpr (!Handler::takes_team) {
    return true;
  } else if constexpr (Handler::takes_promise) {
    return requires {
      any<const A&>().on(any<Team<A>&>(), any<const M&>(), any<Promise<typename Handler::Reply>>());
    };
  } else {
    return requires { any<const A&>().on(any<Team<A>&>(), Exactly<M>{}); };
  }
}

template <class A, class M, u32 Listings>
struct HandlerProblem
    : FirstOf<
          typename MessageProblem<M>::Type, Unless<Listings == 1, ActorListsMessageTwice<A, M>>,
          Unless<HandlerOf<A, M>::count != 0, ActorHasNoPublicHandlerOfADocumentedFormFor<A, M>>,
          Unless<HandlerOf<A, M>::count <= 1, ActorHasSeveralHandlersForMessage<A, M>>,
          Unless<!HandlerOf<A, M>::takes_team || traits_of<A>().team != TeamSize::none,
                 ActorNeedsTeamInItsTraits<A>>,
          Unless<leaves_state_alone<A, M>(), HandlerThatTakesATeamMustBeConst<A, M>>,
          typename MessageProblem<typename HandlerOf<A, M>::Reply>::Type> {};

template <class A>
constexpr bool has_callable_hooks() {
  constexpr bool start_is_bare = requires { any<A&>().on_start(); };
  constexpr bool start_is_full = requires { any<A&>().on_start(any<Context<A>&>()); };
  constexpr bool stop_is_bare = requires { any<A&>().on_stop(); };
  constexpr bool stop_is_full = requires { any<A&>().on_stop(any<Context<A>&>()); };
  return (!has_start_hook<A> || start_is_bare || start_is_full) &&
         (!has_stop_hook<A> || stop_is_bare || stop_is_full);
}

/// The first mistake in a RINGLET_ACTOR, or NoProblem.
template <class A, class... Messages>
using ActorProblem = typename FirstOf<
    Unless<std::is_trivially_copyable_v<A> || may_use_containers<A>, TypeIsNotTriviallyCopyable<A>>,
    typename MessageProblem<ConstantsOf<A>>::Type,
    Unless<!is_packed<ConstantsOf<A>> && std::is_default_constructible_v<ConstantsOf<A>>,
           ConstantsMustHaveAFixedSizeAndADefaultValue<A>>,
    Unless<sizeof(A) <= max_state_bytes, ActorIsLargerThan1GiB<A>>,
    Unless<!has_traits_as_a_field<A>, ActorsTraitsMustBeStaticConstexpr<A>>,
    Unless<!traits_of<A>().timeline ||
               (!traits_of<A>().timers && traits_of<A>().team == TeamSize::none),
           ActorOnATimelineCannotHaveTimersOrATeam<A>>,
    Unless<has_callable_hooks<A>(), HookMustBePublicAndTakeNothingOrTheContext<A>>,
    Unless<alignof(A) <= 256, ActorIsAlignedToMoreThan256Bytes<A>>,
    Unless<sizeof...(Messages) <= max_message_types, ActorListsMoreThan256Messages<A>>,
    typename FirstOf<typename HandlerProblem<
        A, Messages, Declared<A, Messages...>::template listings_of<Messages>>::Type...>::Type>::
    Type;

/// How to send an M to an A. It fails to compile unless A lists M.
///
/// Name it only inside the body of a function with an explicit return type. Anywhere else, it could
/// be instantiated before the RINGLET_ACTOR that follows an actor's inline handlers.
template <class A, class M>
struct Accepted {
  static constexpr u32 position = DeclarationOf<A>::template position_of<M>();
  static_assert(sizeof(Unless<(position < DeclarationOf<A>::message_count),
                              ReceiverDoesNotAcceptMessage<A, M>>) != 0);

  using Reply = typename HandlerOf<A, M>::Reply;
  /// The bits that turn an actor's address into the header of this message.
  static constexpr u64 bits =
      Header{(HandlerOf<A, M>::takes_promise || is_packed<Reply> ? deferred_bit : 0) |
             packing_of<M>()}
          .with_message(position)
          .bits;
};

template <class A>
inline constexpr bool has_lifecycle =
    sizeof(Unless<traits_of<A>().lifecycle, ActorNeedsLifecycleInItsTraits<A>>) != 0;
template <class A>
inline constexpr bool has_timers =
    sizeof(Unless<traits_of<A>().timers, ActorNeedsTimersInItsTraits<A>>) != 0;
template <class A>
inline constexpr bool has_phases =
    sizeof(Unless<traits_of<A>().phases, ActorNeedsPhasesInItsTraits<A>>) != 0;
template <class A>
inline constexpr bool has_constants =
    sizeof(Unless<traits_of<A>().constants, ActorNeedsConstantsInItsTraits<A>>) != 0;
template <class A>
inline constexpr bool has_timeline =
    sizeof(Unless<traits_of<A>().timeline, ActorNeedsTimelineInItsTraits<A>>) != 0;

}  // namespace detail
}  // namespace ringlet

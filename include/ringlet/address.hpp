// Addresses: small, trivially copyable ids that may stand in messages and in actor state. A
// default-constructed one is null, and converts to false.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ringlet/detail/types/handlers.hpp>
#include <ringlet/detail/wire/access.hpp>
#include <ringlet/detail/wire/refused_spawns.hpp>
#include <type_traits>

namespace ringlet {

/// One actor of type A.
template <class A>
class Ref {
 public:
  Ref() = default;

  constexpr explicit operator bool() const { return detail::is_checked_non_null(id_); }
  friend constexpr bool operator==(Ref a, Ref b) { return detail::is_same_address(a.id_, b.id_); }

 private:
  friend struct detail::Access;
  constexpr explicit Ref(detail::Header id) : id_(id) {}

  detail::Header id_;
};

/// One actor of any type. It can be compared, and not sent to.
class AnyRef {
 public:
  AnyRef() = default;
  template <class A>
  constexpr AnyRef(Ref<A> actor) : id_(detail::Access::id(actor)) {}

  constexpr explicit operator bool() const { return detail::is_checked_non_null(id_); }
  friend constexpr bool operator==(AnyRef a, AnyRef b) {
    return detail::is_same_address(a.id_, b.id_);
  }

 private:
  friend struct detail::Access;
  constexpr explicit AnyRef(detail::Header id) : id_(id) {}

  detail::Header id_;
};

namespace detail {

template <class T>
inline constexpr bool is_ref = false;
template <class A>
inline constexpr bool is_ref<Ref<A>> = true;

struct GroupId {
  Header first;
  u64 count = 0;

  constexpr u32 end() const { return first.index() + static_cast<u32>(count); }
  constexpr Header at(u64 offset) const { return {first.bits + (offset << 32)}; }
};

}  // namespace detail

/// Actors of type A that were spawned together, or a range of them.
template <class A>
class Group {
 public:
  Group() = default;

  constexpr std::uint32_t size() const { return static_cast<std::uint32_t>(id_.count); }

  /// Null if `i` is out of range.
  Ref<A> operator[](std::size_t i) const {
    return i < id_.count ? detail::Access::make<Ref<A>>(id_.at(i)) : Ref<A>{};
  }

  /// The `i` for which `(*this)[i]` is that actor, or `size()` if there is none.
  constexpr std::uint32_t index_of(AnyRef actor) const {
    const detail::Header id = detail::Access::id(actor);
    const std::uint32_t i = id.index() - id_.first.index();
    return id.group() == id_.first.group() && i < size() ? i : size();
  }

  /// The `count` actors from `first` on. Null if they are not all in range.
  constexpr Group slice(std::size_t first, std::size_t count) const {
    if (first > id_.count || count > id_.count - first) return {};
    return Group{{id_.at(first), count}};
  }

  constexpr explicit operator bool() const { return id_.first.group() != detail::null_group; }
  friend constexpr bool operator==(Group a, Group b) {
    return a.id_.first == b.id_.first && a.id_.count == b.id_.count;
  }

 private:
  friend struct detail::Access;
  constexpr explicit Group(detail::GroupId id) : id_(id) {}

  detail::GroupId id_;
};

namespace detail {

template <class Receiver, class Message, class Reply>
struct ReceiverDoesNotAnswerMessageWith;

}  // namespace detail

/// Anything that accepts M: an actor, an inbox or a service. Asking it gives an R; with `void`, it
/// only tells that the message was handled.
template <class M, class R = void>
class Recipient {
 public:
  Recipient() = default;

  template <class A>
  Recipient(Ref<A> actor) {
    using Accepted = detail::Accepted<A, M>;
    static_assert(
        sizeof(detail::Unless < std::is_void_v<R> || std::is_same_v<R, typename Accepted::Reply>,
               detail::ReceiverDoesNotAnswerMessageWith < A, M, R >>) != 0);
    const detail::Header id = detail::Access::id(actor);
    if (id.bits != 0) id_ = {id.bits | Accepted::bits};
  }

  /// Forgets the type of the answer.
  template <class Other>
  requires(std::is_void_v<R> &&
           !std::is_void_v<Other>) constexpr Recipient(Recipient<M, Other> other)
      : id_(detail::Access::id(other)) {}

  constexpr explicit operator bool() const { return detail::is_checked_non_null(id_); }
  friend constexpr bool operator==(Recipient a, Recipient b) {
    return detail::is_same_address(a.id_, b.id_);
  }

 private:
  friend struct detail::Access;
  constexpr explicit Recipient(detail::Header id) : id_(id) {}

  detail::Header id_;
};

namespace detail {

/// How an M gets to a `To`: the bits to add to its id, and the type of the answer.
template <class To, class M>
struct Route {
  static_assert(sizeof(ReceiverDoesNotAcceptMessage<To, M>) != 0);
};
template <class A, class M>
struct Route<Ref<A>, M> : Accepted<A, M> {
  static_assert(!is_answer<M>, "an Answer comes from Context::ask, and cannot be sent");
};
template <class A, class M>
struct Route<Group<A>, M> : Accepted<A, M> {};
template <class M, class R>
struct Route<Recipient<M, R>, M> {
  using Reply = R;
  static constexpr u64 bits = 0;
};

template <class M, class To>
RINGLET_DETAIL_INLINE Header header_for(const To& to) {
  static_assert(std::is_same_v<decltype(Access::id(to)), Header>,
                "to send to a whole Group, use broadcast");
  return {Access::id(to).bits | Route<To, M>::bits};
}

/// `Many` is Group, Pool or Keyed.
template <class M, template <class> class Many, class A>
RINGLET_DETAIL_INLINE GroupId headers_for(Many<A> group) {
  static_assert(std::is_same_v<decltype(Access::id(group)), GroupId>,
                "a broadcast goes to a Group, a Pool or a Keyed");
  const GroupId id = Access::id(group);
  return {{id.first.bits | Route<Ref<A>, M>::bits}, id.count};
}

template <class To, class M>
using ReplyOf = typename Route<To, M>::Reply;

}  // namespace detail
}  // namespace ringlet

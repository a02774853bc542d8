/// @file
/// The addresses that messages are sent to: `Ref`, `AnyRef`, `Group` and `Recipient`.
///
/// An address is a small, trivially copyable id that owns nothing. A default-constructed one is
/// null, and converts to `false`. The host throws `InvalidArgument` for a send to a null address,
/// and a handler's send to one is a dead letter. See [Addresses](docs/actors.md#addresses).
#pragma once

#include <cstddef>
#include <cstdint>
#include <ringlet/detail/types/handlers.hpp>
#include <ringlet/detail/wire/access.hpp>
#include <ringlet/detail/wire/refused_spawns.hpp>
#include <type_traits>

namespace ringlet {

/// The address of one actor.
///
/// It comes from `group[i]`, `Context::self` or a spawn into a pool. It never names another actor:
/// once its actor has ended, a message to it is a dead letter.
///
/// A spawn into a full pool gives a null `Ref`. That is a reported [loss](docs/losses.md) unless
/// the spawner tests or compares the `Ref`.
///
/// @tparam A The actor's type, which may be incomplete.
/// @threads Handlers and any host thread may use it. States and fixed-size messages may hold it.
template <class A>
class Ref {
 public:
  /// Makes a null address.
  Ref() = default;

  /// Whether the address is not null. It stays true after the actor has ended.
  constexpr explicit operator bool() const { return detail::is_checked_non_null(id_); }
  /// Whether both name the same actor, or both are null.
  friend constexpr bool operator==(Ref a, Ref b) { return detail::is_same_address(a.id_, b.id_); }

 private:
  friend struct detail::Access;
  constexpr explicit Ref(detail::Header id) : id_(id) {}

  detail::Header id_;
};

/// The address of one actor of any type, which can be compared but not sent to.
///
/// @threads Handlers and any host thread may use it. States and fixed-size messages may hold it.
class AnyRef {
 public:
  /// Makes a null address.
  AnyRef() = default;

  /// Converts from the address of an actor of any type.
  /// @param actor The address, which may be null.
  template <class A>
  constexpr AnyRef(Ref<A> actor) : id_(detail::Access::id(actor)) {}

  /// Whether the address is not null. It stays true after the actor has ended.
  constexpr explicit operator bool() const { return detail::is_checked_non_null(id_); }
  /// Whether both name the same actor, or both are null.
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

/// A range of consecutive addresses: what a Group, a Pool or a Keyed holds.
struct GroupId {
  Header first;
  u32 count = 0;
  u32 seed = 0;  ///< For a keyed group, the secret that goes into the hashes of its keys.

  constexpr u32 end() const { return first.index() + count; }
  constexpr Header at(u64 offset) const { return {first.bits + (offset << 32)}; }
};

}  // namespace detail

/// The addresses of actors that were spawned together, or of a range of them.
///
/// It comes from `System::spawn` or `Context::group`. Index it to reach one actor, or broadcast to
/// it to reach them all.
///
/// @code
/// ringlet::Group<Counter> counters = system.spawn<Counter>(1000);
/// system.tell(counters[42], Add{1});
/// system.broadcast(counters.slice(0, 100), Add{2});
/// @endcode
///
/// @tparam A The actors' type, which may be incomplete.
/// @threads Handlers and any host thread may use it. States and fixed-size messages may hold it.
template <class A>
class Group {
 public:
  /// Makes a null group, whose size is zero.
  Group() = default;

  /// The number of actors, including any that have ended.
  constexpr std::uint32_t size() const { return id_.count; }

  /// Gives the address of one actor.
  /// @param i The actor's index in this range.
  /// @return Its address, or a null one if `i` is out of range.
  Ref<A> operator[](std::size_t i) const {
    return i < id_.count ? detail::Access::make<Ref<A>>(id_.at(i)) : Ref<A>{};
  }

  /// Finds an actor's index, as the inverse of `group[i]`.
  /// @param actor The address to look for.
  /// @return Its index in this range, or `size()` if it is not in the range.
  constexpr std::uint32_t index_of(AnyRef actor) const {
    const detail::Header id = detail::Access::id(actor);
    const std::uint32_t i = id.index() - id_.first.index();
    return id.group() == id_.first.group() && i < size() ? i : size();
  }

  /// Gives a range of the actors, indexed from zero.
  /// @param first The index of the first actor.
  /// @param count The number of actors.
  /// @return The range, or a null group if any of it lies outside this one.
  constexpr Group slice(std::size_t first, std::size_t count) const {
    if (first > id_.count || count > id_.count - first) return {};
    return Group{{id_.at(first), static_cast<std::uint32_t>(count)}};
  }

  /// Whether the group is not null. An empty slice of a group is not null.
  constexpr explicit operator bool() const { return id_.first.group() != detail::null_group; }
  /// Whether both name the same range of actors.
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

/// The address of anything that accepts one type of message: an actor, an inbox, a service or a
/// topic.
///
/// It lets an actor send without knowing its receiver's type. A `Ref` converts to it, and
/// `Inbox::recipient`, `System::serve` and `Topic::recipient` give one.
///
/// @code
/// struct Alert { int level; };
///
/// struct Sensor {
///   ringlet::Recipient<Alert> listener;
///   void on(ringlet::Context<Sensor>& ctx, int level) { ctx.tell(listener, Alert{level}); }
/// };
/// RINGLET_ACTOR(Sensor, int);
/// @endcode
///
/// @tparam M The type of the message.
/// @tparam R The type of the answer to an ask. With `void`, an ask only learns that the message was
///   handled.
/// @threads Handlers and any host thread may use it. States and fixed-size messages may hold it.
template <class M, class R = void>
class Recipient {
 public:
  /// Makes a null address.
  Recipient() = default;

  /// Converts from an actor's address. It compiles only if the actor accepts `M` and, unless `R` is
  /// `void`, answers it with an `R`.
  /// @param actor The address, which may be null.
  template <class A>
  Recipient(Ref<A> actor) {
    using Accepted = detail::Accepted<A, M>;
    static_assert(
        sizeof(detail::Unless < std::is_void_v<R> || std::is_same_v<R, typename Accepted::Reply>,
               detail::ReceiverDoesNotAnswerMessageWith < A, M, R >>) != 0);
    const detail::Header id = detail::Access::id(actor);
    if (id.bits != 0) id_ = {id.bits | Accepted::bits};
  }

  /// Converts to a recipient whose asks get only an acknowledgement.
  /// @param other A recipient of the same message, with any type of answer.
  template <class Other>
  requires(std::is_void_v<R> &&
           !std::is_void_v<Other>) constexpr Recipient(Recipient<M, Other> other)
      : id_(detail::Access::id(other)) {}

  /// Whether the address is not null. It stays true after the receiver has gone.
  constexpr explicit operator bool() const { return detail::is_checked_non_null(id_); }
  /// Whether both name the same receiver, or both are null.
  friend constexpr bool operator==(Recipient a, Recipient b) {
    return detail::is_same_address(a.id_, b.id_);
  }

 private:
  friend struct detail::Access;
  constexpr explicit Recipient(detail::Header id) : id_(id) {}

  detail::Header id_;
};

namespace detail {

/// How a message M reaches an address of type `To`. `bits` turns the address into the message's
/// header, and `Reply` is the type of the answer. The primary template refuses the message.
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

/// The header of an M for one receiver, still without a form.
template <class M, class To>
RINGLET_DETAIL_INLINE Header header_for(const To& to) {
  static_assert(std::is_same_v<decltype(Access::id(to)), Header>,
                "to send to a whole Group, use broadcast");
  return {Access::id(to).bits | Route<To, M>::bits};
}

/// The headers of an M for all the receivers of a broadcast. `Many` is Group, Pool or Keyed.
template <class M, template <class> class Many, class A>
RINGLET_DETAIL_INLINE GroupId headers_for(Many<A> group) {
  static_assert(std::is_same_v<decltype(Access::id(group)), GroupId>,
                "a broadcast goes to a Group, a Pool or a Keyed");
  const GroupId id = Access::id(group);
  return {{id.first.bits | (Route<Ref<A>, M>::bits & ~question_bit)}, id.count, id.seed};
}

template <class To, class M>
using ReplyOf = typename Route<To, M>::Reply;

}  // namespace detail
}  // namespace ringlet

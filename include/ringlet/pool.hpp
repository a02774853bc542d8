/// @file
/// Handles for actors that come and go: those spawned into a pool, and those made by the first
/// message to their key.
#pragma once

#include <cstdint>
#include <ringlet/address.hpp>
#include <ringlet/text.hpp>
#include <ringlet/traits.hpp>
#include <string_view>

namespace ringlet {

/// The capacity of a pool, a keyed group or a topic that grows as it is needed, up to the
/// [limits](docs/limits.md) of its kind and of the node's memory.
inline constexpr std::size_t unlimited = ~std::size_t{0};

/// The handle of room for actors that are spawned one at a time, by handlers or by the host.
///
/// `System::pool` makes one, and `Context::spawn` and `System::spawn` fill it. The place of an
/// actor that has ended is reused under a new address. A broadcast to a pool reaches its living
/// actors. See [Pools](docs/lifecycle.md#pools).
///
/// @code
/// ringlet::Pool<Task> pool = system.pool<Task>();
/// system.tell(system.spawn(pool).get(), Work{5});
/// @endcode
///
/// @tparam A The actors' type, which needs `Traits::lifecycle`.
/// @threads Handlers and any host thread may use it. States and fixed-size messages may hold it.
template <class A>
class Pool {
 public:
  /// Makes a null handle.
  Pool() = default;

  /// How many living actors the pool has room for, on all its nodes together. Every actor's
  /// `Context::index` is below it. It is zero for a null handle.
  ///
  /// On one node it is the capacity given to `System::pool`, or 2^26 if none was. A pool made on
  /// several nodes has that much on each, rounded up by at most a sixteenth, and at most 2^28 in
  /// all. No move or restore changes the total.
  constexpr std::uint32_t capacity() const { return id_.count; }

  /// Whether the handle is not null. It stays true after the pool has been stopped.
  constexpr explicit operator bool() const { return id_.first.group() != detail::null_group; }
  /// Whether both name the same pool, or both are null.
  friend constexpr bool operator==(Pool a, Pool b) { return a.id_.first == b.id_.first; }

 private:
  friend struct detail::Access;
  constexpr explicit Pool(detail::GroupId id) : id_(id) {}

  detail::GroupId id_;
};

/// The key of an actor whose traits have `KeyKind::text`: up to 63 bytes.
using TextKey = Text<63>;

/// The address of whichever actor has a key, whether or not one is alive.
///
/// `keyed[key]` gives one. It outlives the actor: after a stop or an expiry, the next message makes
/// a new one. It serves wherever a call takes a `Ref`, but does not convert to a `Recipient`.
///
/// @tparam A The actor's type.
/// @tparam K The key's type: `std::uint64_t` or `TextKey`, as the actor's `Traits::key` says.
/// @threads Handlers and any host thread may use it. States and fixed-size messages may hold it.
template <class A, class K = std::uint64_t>
class KeyRef {
 public:
  /// Makes a null address.
  KeyRef() = default;

  /// The key.
  constexpr const K& key() const { return key_; }

  /// Whether the address is not null. It says nothing of whether an actor has the key.
  constexpr explicit operator bool() const { return id_.group() != detail::null_group; }
  /// Whether both name the same key of the same keyed group.
  friend constexpr bool operator==(const KeyRef& a, const KeyRef& b) {
    return detail::is_same_address(a.id_, b.id_) && a.key_ == b.key_;
  }

 private:
  friend struct detail::Access;
  constexpr KeyRef(detail::Header id, const K& key) : id_(id), key_(key) {}

  detail::Header id_;
  K key_{};
};

namespace detail {

/// Mixes the bits of `x`, so that neighbouring values get unrelated hashes.
constexpr u64 scatter(u64 x) {
  x = (x ^ x >> 32) * 0xD6E8FEB86659FD93;
  x = (x ^ x >> 32) * 0xD6E8FEB86659FD93;
  return x ^ x >> 32;
}

/// Spreads a seed over all 64 bits. Zero stays zero.
constexpr u64 widened(u32 seed) { return seed * u64{0x9E3779B97F4A7C15}; }

// Checkpoints hold the results of these two hash functions. Groups in format 1 have a seed of zero.

/// With a seed of zero it is FNV-1a. Any other seed adds a step that FNV's collisions do not
/// survive.
constexpr u64 hash_of_key(std::string_view text, u32 seed = 0) {
  const u64 fold = seed != 0 ? ~u64{0} : 0;
  u64 hash = 0xCBF29CE484222325 ^ widened(seed);
  for (const char c : text) {
    hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3;
    hash ^= hash >> 29 & fold;
  }
  return hash;
}

/// Returns the bucket for that hash, among a keyed group's `buckets`.
constexpr Header bucket_in(GroupId buckets, u64 hash) {
  return buckets.at(scatter(hash + widened(buckets.seed)) & (buckets.count - 1));
}

/// Takes the place of the key in a send to an address that has no key.
struct NoKey {};

template <class A>
using KeyOf = std::conditional_t<
    traits_of<A>().key == KeyKind::none, NoKey,
    std::conditional_t<traits_of<A>().key == KeyKind::text, TextKey, std::uint64_t>>;

template <class Actor, class Key>
struct ActorIsNotKeyedBy;

template <class A, class K, class M>
struct Route<KeyRef<A, K>, M> : Accepted<A, M> {
  static_assert(sizeof(Unless<std::is_same_v<K, KeyOf<A>>, ActorIsNotKeyedBy<A, K>>) != 0);
};

template <class To>
constexpr NoKey key_of(const To& /*to*/) {
  return {};
}
template <class A, class K>
constexpr const K& key_of(const KeyRef<A, K>& to) {
  return to.key();
}

/// The address for a stop or a monitor. It compiles only for an actor that has a lifecycle.
template <class A>
constexpr Header address_with_lifecycle(Ref<A> actor) {
  static_assert(has_lifecycle<A>);
  return Access::id(actor);
}
template <class A, class K>
constexpr Header address_with_lifecycle(const KeyRef<A, K>& actor) {
  static_assert(sizeof(Unless<std::is_same_v<K, KeyOf<A>>, ActorIsNotKeyedBy<A, K>>) != 0);
  return Access::id(actor);
}

}  // namespace detail

/// The handle of a keyed group, whose actors are addressed by key.
///
/// `System::keyed` makes one. An actor is made by the first message to its key, exactly once
/// however many senders race. A broadcast reaches the living actors.
/// See [Keyed actors](docs/lifecycle.md#keyed-actors).
///
/// @code
/// struct Account {
///   static constexpr ringlet::Traits traits{.key = ringlet::KeyKind::integer};
///   int balance = 0;
///   void on(Deposit deposit) { balance += deposit.amount; }
/// };
/// RINGLET_ACTOR(Account, Deposit);
///
/// // On the host:
/// ringlet::Keyed<Account> accounts = system.keyed<Account>();
/// system.tell(accounts[4711], Deposit{10});
/// @endcode
///
/// @tparam A The actors' type, which needs `Traits::key`.
/// @threads Handlers and any host thread may use it. States and fixed-size messages may hold it.
template <class A>
class Keyed {
 public:
  /// Makes a null handle.
  Keyed() = default;

  /// Gives the address for an integer key. It makes no actor.
  /// @param key Any number.
  constexpr KeyRef<A> operator[](std::uint64_t key) const {
    return detail::Access::make<KeyRef<A>>(bucket_of(key), key);
  }

  /// Gives the address for a text key. It makes no actor.
  /// @param key Text of up to 63 bytes, which is copied.
  /// @return The address, or a null one if the key is longer. A handler's message to that null
  ///   address is a reported loss.
  constexpr KeyRef<A, TextKey> operator[](std::string_view key) const {
    if (key.size() > TextKey::capacity) return overlong_key();
    return detail::Access::make<KeyRef<A, TextKey>>(bucket_of(detail::hash_of_key(key, id_.seed)),
                                                    TextKey{key});
  }

  /// Gives the address for a text key that is held in a `Text`. It makes no actor.
  /// @param key Text of up to 63 bytes.
  /// @return The address, or a null one if the key is longer or was cut short, since other keys may
  ///   start in the same way. A handler's message to that null address is a reported loss.
  template <std::size_t Capacity>
  constexpr KeyRef<A, TextKey> operator[](const Text<Capacity>& key) const {
    return detail::Access::was_cut(key) ? overlong_key() : (*this)[key.view()];
  }

  /// Gives an address that reaches the key's actor only while one is alive, and never creates it.
  ///
  /// Without an actor, a tell is a dead letter. An ask is not counted as one: the host's future
  /// throws `Undeliverable`, and a handler's `Answer` has `Outcome::undeliverable`.
  /// @param key Any key that `operator[]` takes.
  template <class Key>
  constexpr auto existing(const Key& key) const {
    using Given = std::conditional_t<std::is_integral_v<Key>, std::uint64_t, const Key&>;
    auto address = (*this)[static_cast<Given>(key)];
    if (!address) return address;
    return detail::Access::make<decltype(address)>(
        detail::lookup_address_for(detail::Access::id(address), id_.count), address.key());
  }

  /// Whether the handle is not null. It stays true after the group has been stopped.
  constexpr explicit operator bool() const { return id_.first.group() != detail::null_group; }
  /// Whether both name the same keyed group, or both are null.
  friend constexpr bool operator==(Keyed a, Keyed b) { return a.id_.first == b.id_.first; }

 private:
  friend struct detail::Access;
  constexpr explicit Keyed(detail::GroupId id) : id_(id) {}

  constexpr KeyRef<A, TextKey> overlong_key() const {
    return detail::Access::make<KeyRef<A, TextKey>>(
        detail::null_because(detail::Cause::long_key, id_.first), TextKey{});
  }

  constexpr detail::Header bucket_of(std::uint64_t hash) const {
    // A null address keeps a Cause in its index, so a hash must not go there.
    if (id_.count == 0) return {};
    return detail::bucket_in(id_, hash);
  }

  detail::GroupId id_;  ///< Its count is the number of buckets, a power of two.
};

}  // namespace ringlet

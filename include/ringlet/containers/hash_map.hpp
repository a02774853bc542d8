/// @file
/// `HashMap`, a map from keys to values.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <ringlet/containers/string.hpp>
#include <ringlet/pool.hpp>

namespace ringlet {

/// One entry of a `HashMap`.
/// @tparam K The key's type.
/// @tparam V The value's type.
template <class K, class V>
struct KeyValue {
  K first;   ///< The key. Do not change it while it is in a map.
  V second;  ///< The value.
};

namespace detail {

template <class Key>
struct KeyNeedsAHashMemberSinceItHasPaddingOrFloats;

/// Checkpoints hold the tables that this function fills, so its results must never change.
template <class Key>
RINGLET_DETAIL_INLINE u64 hash_for_map(const Key& key, u32 seed) {
  if constexpr (requires { key.hash(); }) {
    return scatter(key.hash() + widened(seed));
  } else if constexpr (std::is_integral_v<Key> || std::is_enum_v<Key>) {
    return scatter(static_cast<u64>(key) + widened(seed));
  } else if constexpr (std::is_convertible_v<const Key&, std::string_view>) {
    return scatter(hash_of_key(key, seed));
  } else {
    static_assert(sizeof(Unless<std::has_unique_object_representations_v<Key>,
                                KeyNeedsAHashMemberSinceItHasPaddingOrFloats<Key>>) != 0);
    u64 hash = widened(seed);
    for (std::size_t at = 0; at < sizeof(Key); at += sizeof(u64)) {
      u64 word = 0;
      copy_bytes(writable_bytes_of(word), bytes_of(key) + at,
                 sizeof(Key) - at < sizeof word ? sizeof(Key) - at : sizeof word);
      hash = scatter(hash + word);
    }
    return hash;
  }
}

}  // namespace detail

/// A map that grows, and that finds, adds and removes a key in constant time on average.
///
/// Its entries lie side by side, in the order in which they were added, except that erasing one
/// moves the last into its place. So that order is the same on every backend and in every run.
/// Adding or erasing an entry ends all references and iterators. Copies and faults are as for a
/// `Vector`.
///
/// @code
/// ringlet::HashMap<std::uint64_t, int> bids;
/// ++bids[bid.bidder];
/// for (const auto& [bidder, count] : bids) total += count;
/// @endcode
///
/// @tparam K The keys' type, which needs `==`. It is an integer, an enumeration, an address, a
///   `Text`, a `String`, a struct without padding or floats, or a type with a `hash()` member.
/// @tparam V The values' type: anything that a state may hold, aligned to at most 16 bytes.
/// @threads One handler or one host thread may use it at a time.
template <class K, class V>
class HashMap {
 public:
  using key_type = K;                        ///< The keys' type.
  using mapped_type = V;                     ///< The values' type.
  using value_type = KeyValue<K, V>;         ///< An entry.
  using iterator = value_type*;              ///< A pointer to an entry.
  using const_iterator = const value_type*;  ///< A pointer to an entry that cannot be changed.
  /// What a key is given as: a view for a `String`, and otherwise a reference.
  using KeyArgument = std::conditional_t<std::is_same_v<K, String>, std::string_view, const K&>;

  /// Makes an empty map, which takes no memory.
  HashMap() = default;
  /// Makes a map with copies of a list's entries.
  /// @param entries The entries. Of those with one key, the first is kept.
  HashMap(std::initializer_list<value_type> entries) {
    for (const value_type& each : entries) insert(each);
  }
  /// Copies the entries.
  HashMap(const HashMap&) = default;
  /// Takes the entries, and leaves the other map empty.
  HashMap(HashMap&&) noexcept = default;
  /// Replaces the entries with copies.
  /// @param other The map to copy.
  HashMap& operator=(const HashMap& other) {  // NOLINT(cert-oop54-cpp)
    detail::assign_copy(*this, other);
    return *this;
  }
  /// Replaces the entries.
  /// @param other The map to take them from, which is left empty.
  HashMap& operator=(HashMap&& other) noexcept {
    if (entries_.is_in_placeholder()) return *this;
    HashMap taken(std::move(other));
    entries_ = std::move(taken.entries_);
    table_ = std::move(taken.table_);
    seed_ = taken.seed_;
    return *this;
  }
  /// Frees the entries.
  ~HashMap() = default;

  /// The number of entries.
  std::size_t size() const { return entries_.size(); }
  /// Whether it has no entries.
  bool empty() const { return size() == 0; }

  /// An iterator to the first entry.
  iterator begin() { return entries_.data(); }
  /// An iterator to the first entry, for reading.
  const_iterator begin() const { return entries_.data(); }
  /// The iterator past the last entry.
  iterator end() { return begin() + size(); }
  /// The iterator past the last entry, for reading.
  const_iterator end() const { return begin() + size(); }

  /// Returns the key's entry, or `end()`.
  /// @param key The key.
  iterator find(KeyArgument key) { return begin() + number_of(key); }
  /// Returns the key's entry, or `end()`, for reading.
  /// @param key The key.
  const_iterator find(KeyArgument key) const { return begin() + number_of(key); }
  /// Whether it has an entry with that key.
  /// @param key The key.
  bool contains(KeyArgument key) const { return number_of(key) != size(); }
  /// Returns 1 if it has an entry with that key, and otherwise 0.
  /// @param key The key.
  std::size_t count(KeyArgument key) const { return contains(key) ? 1 : 0; }

  /// Gives the value of a key that it must have.
  /// @param key The key, which is checked.
  V& at(KeyArgument key) { return entries_.checked(number_of(key)).second; }
  /// Gives the value of a key that it must have, for reading.
  /// @param key The key, which is checked.
  const V& at(KeyArgument key) const { return entries_.checked(number_of(key)).second; }

  /// Gives a key's value. If the key is new, it is first added with a value-initialised one.
  /// @param key The key.
  RINGLET_DETAIL_INLINE V& operator[](KeyArgument key) {
    const u32 number = number_of(key);
    if (number == size() && !add({K(key), V()})) return detail::placeholder<V>();
    return entries_[number].second;
  }

  /// Adds an entry, unless the key has one already. Returns whether it was added.
  /// @param key The key.
  /// @param value Its value.
  bool insert(KeyArgument key, V value) {
    return !contains(key) && add({K(key), std::move(value)});
  }
  /// Adds an entry, unless its key has one already. Returns whether it was added.
  /// @param entry The key and its value.
  bool insert(value_type entry) { return !contains(entry.first) && add(std::move(entry)); }

  /// Makes room for entries, and returns whether it could.
  /// @param count How many it must have room for in all.
  bool reserve(std::size_t count) {
    return entries_.reserve(count) &&
           (count <= few || count <= table_.size() / 2 || enlarge_table(count));
  }

  /// Removes a key's entry, and returns whether there was one.
  /// @param key The key.
  bool erase(KeyArgument key) {
    const u32 number = number_of(key);
    if (number == size()) return false;
    remove(number);
    return true;
  }

  /// Removes an entry. Returns an iterator to its place, which the last entry has then taken.
  /// @param position The entry.
  template <class Entry>
  requires std::is_same_v<const Entry, const value_type> iterator erase(Entry* position) {
    if (position < begin() || position >= end()) {
      detail::note_fault(detail::Cause::bad_element);
      return end();
    }
    const auto number = static_cast<u32>(position - begin());
    remove(number);
    return begin() + number;
  }

  /// Removes all the entries, and keeps the memory for them. To free that too, assign `{}`.
  void clear() {
    entries_.erase(0, entries_.size());
    table_ = detail::Storage<u32>{};
  }

 private:
  using u32 = detail::u32;

  /// Up to this many entries are searched one by one, and need no table.
  static constexpr u32 few = 8;

  RINGLET_DETAIL_INLINE u32 home_of(KeyArgument key) const {
    return static_cast<u32>(detail::hash_for_map(key, seed_)) & (table_.size() - 1);
  }
  RINGLET_DETAIL_INLINE u32 after(u32 slot) const { return (slot + 1) & (table_.size() - 1); }

  /// Returns the number of the key's entry, or the number of entries.
  RINGLET_DETAIL_INLINE u32 number_of(KeyArgument key) const {
    const u32 count = entries_.size();
    if (table_.size() == 0) {
      u32 number = 0;
      while (number < count && !(entries_[number].first == key)) ++number;
      return number;
    }
    for (u32 slot = home_of(key);; slot = after(slot)) {
      const u32 number = table_[slot] - 1;
      if (number >= count) return count;
      if (entries_[number].first == key) return number;
    }
  }

  /// Returns the first slot from the entry's home on that holds `content`.
  RINGLET_DETAIL_INLINE u32 slot_with(u32 content, u32 number) const {
    u32 slot = home_of(entries_[number].first);
    while (table_[slot] != content) slot = after(slot);
    return slot;
  }

  RINGLET_DETAIL_INLINE bool add(value_type entry) {
    const u32 number = entries_.size();
    if (number >= few && number >= table_.size() / 2 && !enlarge_table(size() + 1)) return false;
    if (!entries_.push(std::move(entry))) return false;
    if (table_.size() != 0) table_[slot_with(0, number)] = number + 1;
    return true;
  }

  bool enlarge_table(std::size_t entries) {
    detail::Storage<u32> larger;
    if (!larger.reserve(2 * entries)) return false;
    larger.set_size(larger.capacity());
    for (u32 slot = 0; slot < larger.size(); ++slot) larger[slot] = 0;
    table_ = std::move(larger);
    // Nobody can foresee the seed, and so choose keys that collide. It affects no result.
    seed_ = static_cast<u32>(
        detail::scatter(detail::node_nanoseconds() ^ reinterpret_cast<detail::u64>(table_.data())));
    for (u32 number = 0; number < size(); ++number) table_[slot_with(0, number)] = number + 1;
    return true;
  }

  void remove(u32 number) {
    const u32 last = entries_.size() - 1;
    if (table_.size() != 0) {
      // Later entries of the run move back into the hole, unless that lies before their home.
      const u32 mask = table_.size() - 1;
      u32 hole = slot_with(number + 1, number);
      for (u32 slot = after(hole); table_[slot] != 0; slot = after(slot)) {
        const u32 home = home_of(entries_[table_[slot] - 1].first);
        if (((slot - home) & mask) >= ((slot - hole) & mask))
          table_[std::exchange(hole, slot)] = table_[slot];
      }
      table_[hole] = 0;
      if (number != last) table_[slot_with(last + 1, last)] = number + 1;
    }
    entries_[number].~value_type();
    if (number != last) detail::relocate(&entries_[number], &entries_[last]);
    entries_.set_size(last);
    if (last == 0) clear();
  }

  detail::Storage<value_type> entries_;
  /// For each slot, the number of an entry plus one, or zero. It is searched by linear probing.
  detail::Storage<u32> table_;
  u32 seed_ = 0;
};

/// Removes the entries for which a predicate holds, and returns their number.
/// @param map The map.
/// @param predicate A callable that takes an entry.
template <class K, class V, class Predicate>
std::size_t erase_if(HashMap<K, V>& map, Predicate predicate) {
  const std::size_t before = map.size();
  for (auto* each = map.begin(); each != map.end();)
    each = predicate(*each) ? map.erase(each) : each + 1;
  return before - map.size();
}

namespace detail {
template <class K, class V>
struct ElementTypes<HashMap<K, V>> {
  using Type = TypeList<KeyValue<K, V>, u32>;
};
}  // namespace detail

}  // namespace ringlet

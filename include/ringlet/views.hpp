/// @file
/// The parts of variable-length messages, which travel as MessagePack.
///
/// A view owns nothing. One that a handler receives lasts until the handler returns, so a state
/// cannot hold it. See [Variable-length messages](docs/messagepack.md).
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <ringlet/deserializer.cuh>
#include <ringlet/detail/wire/access.hpp>
#include <span>
#include <string_view>
#include <type_traits>

#ifdef RINGLET_DETAIL_EXPORTING
#include <ringlet/detail/wire/spelled.hpp>
#define RINGLET_DETAIL_TRACE(name, text) static void name(::ringlet::detail::SpellingOf<text>*)
#else
#define RINGLET_DETAIL_TRACE(name, text) static_assert(true)
#endif

/// Names the members of a struct that are not to be packed.
///
/// Write `RINGLET_LEFT_OUT(d, e);` beside the struct's `RINGLET_FIELDS`. Those members do not
/// travel, and arrive with their default values.
/// @hideinitializer
#define RINGLET_LEFT_OUT(...) RINGLET_DETAIL_TRACE(ringlet_left_out, #__VA_ARGS__)

/// Names the fields of a struct, in order, so that it can travel as MessagePack.
///
/// Write it inside the struct. It must name every member, those of the bases too, except for any in
/// `RINGLET_LEFT_OUT`. The struct is written as a map, and read from a map or from an array in
/// field order. Unknown keys are skipped, and missing fields keep their defaults. Addresses,
/// buffers and promises cannot be packed.
///
/// @code
/// struct Order {
///   std::string_view symbol;
///   ringlet::Array<double> prices;
///   std::optional<int> limit;
///   RINGLET_FIELDS(symbol, prices, limit);
/// };
/// @endcode
#define RINGLET_FIELDS(...)                                         \
  template <class RingletVisit>                                     \
  constexpr auto ringlet_fields(RingletVisit ringlet_visit) {       \
    return ringlet_visit(#__VA_ARGS__, __VA_ARGS__);                \
  }                                                                 \
  template <class RingletVisit>                                     \
  constexpr auto ringlet_fields(RingletVisit ringlet_visit) const { \
    return ringlet_visit(#__VA_ARGS__, __VA_ARGS__);                \
  }                                                                 \
  RINGLET_DETAIL_TRACE(ringlet_listed, #__VA_ARGS__)

namespace ringlet {

namespace detail {

/// Reads and writes a T as MessagePack; see detail/types/codec.hpp.
template <class T>
struct Codec;

/// The bytes of consecutive MessagePack values that have already been validated.
struct PackedRun {
  const std::byte* bytes = nullptr;
  u32 size = 0;
};

}  // namespace detail

/// A view of the bytes of a MessagePack binary value.
using Binary = std::span<const std::byte>;

/// A view of a MessagePack extension value of any type.
struct Extension {
  std::int8_t type = 0;  ///< The extension's type number. MessagePack reserves the negative ones.
  Binary data;           ///< The extension's bytes.
};

/// A MessagePack timestamp (extension -1): a time since the start of 1970, in UTC.
struct Timestamp {
  std::int64_t seconds = 0;       ///< The whole seconds, which are negative before 1970.
  std::uint32_t nanoseconds = 0;  ///< The nanoseconds to add. A billion or more is malformed.

  /// Whether both are the same time.
  friend constexpr bool operator==(Timestamp a, Timestamp b) {
    return a.seconds == b.seconds && a.nanoseconds == b.nanoseconds;
  }
};

/// A view of one MessagePack value of any kind, for a field whose type is not known in advance.
///
/// @threads Handlers and any host thread may use it while the bytes that it views last. A
///   variable-length message may hold it, and a state may not.
class Value {
 public:
  /// Makes a nil value.
  Value() = default;

  /// The kind of the value.
  ValueKind kind() const {
    detail::Item item;
    reader().next(item);
    return item.kind;
  }

  /// Reads the value as a `T`.
  /// @tparam T Any type that has a [MessagePack form](docs/messagepack.md#types).
  /// @return The `T`, or nothing if the value cannot be read as one. Views in it point into this
  ///   value's bytes.
  template <class T>
  std::optional<T> as() const {
    detail::Deserializer from = reader();
    T value{};
    if (!detail::Codec<T>::read(from, value, 0)) return std::nullopt;
    return value;
  }

 private:
  friend struct detail::Codec<Value>;

  detail::Deserializer reader() const {
    if (run_.size == 0) return {reinterpret_cast<const std::byte*>("\xC0"), 1};
    return {run_.bytes, run_.size};
  }

  detail::PackedRun run_;
};

/// One key and its value in a `Map`.
/// @tparam K The type of the key.
/// @tparam V The type of the value.
template <class K, class V>
struct Entry {
  K key{};    ///< The key.
  V value{};  ///< The value.
};

/// A view of a sequence that travels as a MessagePack array.
///
/// A sender makes one from its own elements. One that was received is decoded as it is iterated
/// over, so it has no `operator[]`. Its elements were validated on arrival, so iterating cannot
/// fail.
///
/// @tparam T The type of the elements, which needs a [MessagePack form](docs/messagepack.md#types).
/// @threads Handlers and any host thread may use it while the memory that it views lasts. A
///   variable-length message may hold it, and a state may not.
template <class T>
class Array {
 public:
  /// Makes an empty array.
  Array() = default;

  /// Makes a view of contiguous elements, for sending.
  /// @param elements A span, an array or a vector, which must outlive the view.
  template <class Range>
  requires std::is_convertible_v<const Range&, std::span<const T>>
  constexpr Array(const Range& elements) {
    const std::span<const T> all = elements;
    elements_ = all.data();
    size_ = all.size();
  }

  /// The number of elements.
  constexpr std::size_t size() const { return size_; }
  /// Whether there are no elements.
  constexpr bool empty() const { return size_ == 0; }

  /// An input iterator over the elements of an `Array`.
  class Iterator {
   public:
    using iterator_category = std::input_iterator_tag;  ///< The iterator's category.
    using value_type = T;                               ///< The type of an element.
    using difference_type = std::ptrdiff_t;             ///< The type of a distance.
    using pointer = const T*;                           ///< A pointer to an element.
    using reference = const T&;                         ///< A reference to an element.

    /// The current element. The reference lasts until the iterator advances or is destroyed.
    const T& operator*() const { return element_ != nullptr ? *element_ : decoded_; }
    /// The address of the current element, which lasts as long as a reference to it.
    const T* operator->() const { return &**this; }
    /// Advances to the next element, and returns the iterator as it was.
    Iterator operator++(int) {
      const Iterator before = *this;
      ++*this;
      return before;
    }
    /// Advances to the next element, and returns this iterator.
    Iterator& operator++() {
      if (element_ != nullptr) ++element_;
      --left_;
      decode();
      return *this;
    }
    /// Whether two iterators of one array are at the same element.
    friend bool operator==(const Iterator& a, const Iterator& b) { return a.left_ == b.left_; }

   private:
    friend class Array;

    void decode() {
      if (element_ != nullptr || left_ == 0) return;
      decoded_ = T{};
      detail::Codec<T>::read(from_, decoded_, 0);
    }

    const T* element_ = nullptr;
    std::size_t left_ = 0;
    detail::Deserializer from_;
    T decoded_{};
  };

  /// An iterator at the first element.
  Iterator begin() const {
    Iterator first;
    first.element_ = elements_;
    first.left_ = size_;
    first.from_ = {run_.bytes, run_.size};
    first.decode();
    return first;
  }
  /// An iterator past the last element.
  Iterator end() const { return {}; }

 private:
  friend struct detail::Codec<Array>;

  const T* elements_ = nullptr;
  std::size_t size_ = 0;
  detail::PackedRun run_;
};

/// A view of a MessagePack map: an `Array` of entries, in the order in which they were packed.
///
/// @tparam K The type of the keys.
/// @tparam V The type of the values.
/// @threads Handlers and any host thread may use it while the memory that it views lasts. A
///   variable-length message may hold it, and a state may not.
template <class K, class V>
class Map : public Array<Entry<K, V>> {
 public:
  using Array<Entry<K, V>>::Array;

  /// Looks a key up, by reading the entries in order.
  /// @param key The key to look for.
  /// @return The value of the first entry with that key, or nothing if there is none.
  std::optional<V> find(const K& key) const {
    for (const Entry<K, V>& entry : *this) {
      if (entry.key == key) return entry.value;
    }
    return std::nullopt;
  }
};

}  // namespace ringlet

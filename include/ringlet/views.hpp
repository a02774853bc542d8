// The parts of variable-length messages. Each is a view: in a handler, it lasts for the call.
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

/// `RINGLET_LEFT_OUT(d, e);` beside RINGLET_FIELDS names the members that are not to be packed.
/// They arrive with their default values.
#define RINGLET_LEFT_OUT(...) RINGLET_DETAIL_TRACE(ringlet_left_out, #__VA_ARGS__)

/// `RINGLET_FIELDS(a, b, c);` in a struct names its fields for MessagePack, in their order. It must
/// name them all, its bases' too, but for those in RINGLET_LEFT_OUT.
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

/// How a T is read and written; see codec.hpp.
template <class T>
struct Codec;

/// Values that have been checked, and lie one after another.
struct PackedRun {
  const std::byte* bytes = nullptr;
  u32 size = 0;
};

}  // namespace detail

using Binary = std::span<const std::byte>;

struct Extension {
  std::int8_t type = 0;
  Binary data;
};

/// Since 1970, in UTC.
struct Timestamp {
  std::int64_t seconds = 0;
  std::uint32_t nanoseconds = 0;

  friend constexpr bool operator==(Timestamp a, Timestamp b) {
    return a.seconds == b.seconds && a.nanoseconds == b.nanoseconds;
  }
};

/// Any one MessagePack value. A default one is nil.
class Value {
 public:
  Value() = default;

  ValueKind kind() const {
    detail::Item item;
    reader().next(item);
    return item.kind;
  }

  /// Nothing if it cannot be read as a T.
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

/// One pair of a Map.
template <class K, class V>
struct Entry {
  K key{};
  V value{};
};

/// A sequence of T. One that was received is decoded as it is walked, so it has no index.
template <class T>
class Array {
 public:
  Array() = default;

  /// For sending: a view of elements that lie in a row, as in a span, an array or a vector.
  template <class Range>
  requires std::is_convertible_v<const Range&, std::span<const T>>
  constexpr Array(const Range& elements) {
    const std::span<const T> all = elements;
    elements_ = all.data();
    size_ = all.size();
  }

  constexpr std::size_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }

  class Iterator {
   public:
    using iterator_category = std::input_iterator_tag;
    using value_type = T;
    using difference_type = std::ptrdiff_t;
    using pointer = const T*;
    using reference = const T&;

    const T& operator*() const { return element_ != nullptr ? *element_ : decoded_; }
    const T* operator->() const { return &**this; }
    Iterator operator++(int) {
      const Iterator before = *this;
      ++*this;
      return before;
    }
    Iterator& operator++() {
      if (element_ != nullptr) ++element_;
      --left_;
      decode();
      return *this;
    }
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

  Iterator begin() const {
    Iterator first;
    first.element_ = elements_;
    first.left_ = size_;
    first.from_ = {run_.bytes, run_.size};
    first.decode();
    return first;
  }
  Iterator end() const { return {}; }

 private:
  friend struct detail::Codec<Array>;

  const T* elements_ = nullptr;
  std::size_t size_ = 0;
  detail::PackedRun run_;
};

/// Pairs in the order in which they were packed.
template <class K, class V>
class Map : public Array<Entry<K, V>> {
 public:
  using Array<Entry<K, V>>::Array;

  /// The value of the first pair with this key.
  std::optional<V> find(const K& key) const {
    for (const Entry<K, V>& entry : *this) {
      if (entry.key == key) return entry.value;
    }
    return std::nullopt;
  }
};

}  // namespace ringlet

#pragma once

#include <cstddef>
#include <ringlet/detail/wire/access.hpp>
#include <type_traits>

namespace ringlet {

namespace detail {

struct BufferId {
  static constexpr u32 number_bits = 24;

  u64 place = 0;  ///< The offset in bytes, above the buffer's number. Zero is null.
  u64 bytes = 0;

  constexpr u32 number() const { return static_cast<u32>(place) & ((1U << number_bits) - 1); }
  constexpr u64 offset() const { return place >> number_bits; }
};

}  // namespace detail

/// Names an array of T in the actors' memory, which a handler opens with `Context::view`. It is a
/// trivially copyable id and owns nothing. With a const T, handlers can only read.
template <class T>
class Buffer {
 public:
  Buffer() = default;

  template <class Writable>
  requires std::is_same_v<const Writable, T>
  constexpr Buffer(Buffer<Writable> other) : id_(detail::Access::id(other)) {}

  constexpr std::size_t size() const { return id_.bytes / sizeof(T); }

  /// The `count` elements from `first` on. Null if they are not all in range.
  constexpr Buffer slice(std::size_t first, std::size_t count) const {
    if (first > size() || count > size() - first) return {};
    return Buffer{
        {id_.place + (first * sizeof(T) << detail::BufferId::number_bits), count * sizeof(T)}};
  }

  constexpr explicit operator bool() const { return id_.place != 0; }
  friend constexpr bool operator==(Buffer a, Buffer b) {
    return a.id_.place == b.id_.place && a.id_.bytes == b.id_.bytes;
  }

 private:
  friend struct detail::Access;
  constexpr explicit Buffer(detail::BufferId id) : id_(id) {}

  detail::BufferId id_;
};

}  // namespace ringlet

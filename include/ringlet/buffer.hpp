/// @file
/// `Buffer`, the handle of an array that many actors share.
#pragma once

#include <cstddef>
#include <ringlet/detail/wire/access.hpp>
#include <type_traits>

namespace ringlet {

namespace detail {

struct BufferId {
  static constexpr u32 number_bits = 24;

  u64 place = 0;  ///< The offset in bytes, shifted above the buffer's number. Zero is null.
  u64 bytes = 0;

  constexpr u32 number() const { return static_cast<u32>(place) & ((1U << number_bits) - 1); }
  constexpr u64 offset() const { return place >> number_bits; }
};

}  // namespace detail

/// The handle of an array that many actors share, such as weights or a graph's edges.
///
/// The host makes one with `System::allocate`, `upload`, `replicate` or `adopt`, and a handler
/// opens it with `Context::view`. The handle is a trivially copyable id and owns nothing: the array
/// lasts until `System::release` or the system's end.
///
/// What a handler did with a view before a send is done before the receiver opens its own view.
/// What the handlers of a `Phase` wrote is visible once the phase is quiet. Nothing else orders two
/// actors that use the same elements. See [Buffers](docs/actors.md#buffers).
///
/// @code
/// struct Sum { ringlet::Buffer<const float> values; };
///
/// struct Adder {
///   float on(ringlet::Context<Adder>& ctx, Sum sum) const {
///     float total = 0;
///     for (float value : ctx.view(sum.values)) total += value;
///     return total;
///   }
/// };
/// RINGLET_ACTOR(Adder, Sum);
/// @endcode
///
/// @tparam T The type of the elements. If it is const, handlers can only read them.
/// @threads Handlers and any host thread may use it. States and fixed-size messages may hold it.
template <class T>
class Buffer {
 public:
  /// Makes a null buffer, which has no elements.
  Buffer() = default;

  /// Converts a writable buffer to a read-only one.
  /// @param other A buffer of the same elements without `const`.
  template <class Writable>
  requires std::is_same_v<const Writable, T>
  constexpr Buffer(Buffer<Writable> other) : id_(detail::Access::id(other)) {}

  /// The number of elements.
  constexpr std::size_t size() const { return id_.bytes / sizeof(T); }

  /// Names a range of the elements, without copying them.
  /// @param first The index of the first element.
  /// @param count The number of elements.
  /// @return The range, or a null buffer if any of it lies outside this one.
  constexpr Buffer slice(std::size_t first, std::size_t count) const {
    if (first > size() || count > size() - first) return {};
    return Buffer{
        {id_.place + (first * sizeof(T) << detail::BufferId::number_bits), count * sizeof(T)}};
  }

  /// Whether the handle is not null. It stays true after the buffer has been released.
  constexpr explicit operator bool() const { return id_.place != 0; }
  /// Whether both name the same range of the same array.
  friend constexpr bool operator==(Buffer a, Buffer b) {
    return a.id_.place == b.id_.place && a.id_.bytes == b.id_.bytes;
  }

 private:
  friend struct detail::Access;
  constexpr explicit Buffer(detail::BufferId id) : id_(id) {}

  detail::BufferId id_;
};

}  // namespace ringlet

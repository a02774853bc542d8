/// @file
/// `Packed` and `pack`, with which the host holds variable-length messages as MessagePack.
#pragma once

#include <cstddef>
#include <ringlet/detail/host/packer.hpp>
#include <ringlet/detail/types/codec.hpp>
#include <ringlet/error.hpp>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace ringlet {

namespace detail {

/// Returns a Deserializer that reads `bytes` in place. Throws InvalidArgument for 4 GiB or more.
Deserializer deserializer_of(std::span<const std::byte> bytes);

template <class M>
M unpack_message(std::span<const std::byte> bytes) {
  Deserializer from = deserializer_of(bytes);
  M message{};
  if (!read_whole(from, message)) throw MalformedMessage{from.offset(), from.problem()};
  return message;
}

}  // namespace detail

/// Owns the MessagePack bytes of a message.
///
/// The host may send a `Packed<M>` in place of an `M`. A future or an inbox gives one wherever `M`
/// is a variable-length message, since the views in an `M` need bytes to point into. The bytes are
/// not checked until they are read. See [Variable-length messages](docs/messagepack.md).
///
/// @code
/// ringlet::Packed<std::string_view> packed = ringlet::pack(std::string_view{"hello"});
/// std::string_view text = packed.value();  // points into `packed`
/// @endcode
///
/// @tparam M The message type.
/// @threads Any number of threads may read one at once.
template <class M>
class Packed {
 public:
  /// Makes an object with no bytes, which is not a valid message.
  Packed() = default;

  /// Takes over MessagePack bytes.
  ///
  /// @param bytes The packed message.
  explicit Packed(std::vector<std::byte> bytes) : bytes_(std::move(bytes)) {}

  /// Copies MessagePack bytes from elsewhere, such as a `msgpack::sbuffer`.
  ///
  /// @param data The first byte.
  /// @param size The number of bytes.
  Packed(const char* data, std::size_t size)
      : bytes_(reinterpret_cast<const std::byte*>(data),
               reinterpret_cast<const std::byte*>(data) + size) {}

  /// Returns a view of the bytes. It cannot be called on a temporary.
  std::span<const std::byte> bytes() const& { return bytes_; }
  /// Returns the first byte, as the `const char*` that msgpack-cxx takes.
  const char* data() const { return reinterpret_cast<const char*>(bytes_.data()); }
  /// Returns the number of bytes.
  std::size_t size() const { return bytes_.size(); }

  /// Reads the bytes as an `M`. It cannot be called on a temporary.
  ///
  /// @return The message, whose views point into this object and last as long as it does.
  /// @throws MalformedMessage if the bytes are not exactly one valid `M`.
  /// @throws InvalidArgument if there are 4 GiB of bytes or more.
  M value() const& { return detail::unpack_message<M>(bytes_); }

  // Views into a temporary would outlive its bytes.
  M value() const&& = delete;
  std::span<const std::byte> bytes() const&& = delete;

 private:
  std::vector<std::byte> bytes_;
};

/// Packs a message as MessagePack.
///
/// @param message The message. What its views refer to is copied.
/// @throws InvalidArgument if a string, an array or a map in it has 2^32 elements or more.
/// @threads Any thread may call it.
template <class M>
Packed<M> pack(const M& message) {
  std::vector<std::byte> bytes;
  detail::Packer to{bytes};
  detail::Codec<M>::write(to, message);
  return Packed<M>{std::move(bytes)};
}

namespace detail {

/// The type in which the host receives an `M`: `Packed<M>` if it travels packed, and else `M`.
template <class M>
using Owned = std::conditional_t<is_packed<M>, Packed<M>, M>;

/// The message type that a `T` stands for: `M` for a `Packed<M>`, and else `T`.
template <class T>
struct MessageIn {
  using Type = T;
};
template <class M>
struct MessageIn<Packed<M>> {
  using Type = M;
};

/// Converts an `M` or a `Packed<M>` to the form in which an `M` travels: packed if its length
/// varies, and else plain. It returns a reference if `given` already has that form.
template <class T>
decltype(auto) as_sent(const T& given) {
  using M = typename MessageIn<T>::Type;
  if constexpr (std::is_same_v<T, Owned<M>>) {
    return given;
  } else if constexpr (is_packed<M>) {
    return pack(given);
  } else {
    return given.value();
  }
}

}  // namespace detail
}  // namespace ringlet

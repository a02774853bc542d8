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

/// A view of the bytes. Throws InvalidArgument from 4 GiB on.
Deserializer deserializer_of(std::span<const std::byte> bytes);

template <class M>
M unpack_message(std::span<const std::byte> bytes) {
  Deserializer from = deserializer_of(bytes);
  M message{};
  if (!read_whole(from, message)) throw MalformedMessage{from.offset(), from.problem()};
  return message;
}

}  // namespace detail

/// Owns the MessagePack of an M. The host may send one in place of an M, and receives one wherever
/// an M would hold views. Nothing is checked until the bytes are read.
template <class M>
class Packed {
 public:
  Packed() = default;
  explicit Packed(std::vector<std::byte> bytes) : bytes_(std::move(bytes)) {}
  /// A copy, for instance of a `msgpack::sbuffer`.
  Packed(const char* data, std::size_t size)
      : bytes_(reinterpret_cast<const std::byte*>(data),
               reinterpret_cast<const std::byte*>(data) + size) {}

  std::span<const std::byte> bytes() const& { return bytes_; }
  /// The same, as msgpack-cxx takes them.
  const char* data() const { return reinterpret_cast<const char*>(bytes_.data()); }
  std::size_t size() const { return bytes_.size(); }

  /// The message, whose views last as long as this object. Throws MalformedMessage.
  M value() const& { return detail::unpack_message<M>(bytes_); }

  // The views would outlive the bytes.
  M value() const&& = delete;
  std::span<const std::byte> bytes() const&& = delete;

 private:
  std::vector<std::byte> bytes_;
};

template <class M>
Packed<M> pack(const M& message) {
  std::vector<std::byte> bytes;
  detail::Packer to{bytes};
  detail::Codec<M>::write(to, message);
  return Packed<M>{std::move(bytes)};
}

namespace detail {

/// What the host gets for an M.
template <class M>
using Owned = std::conditional_t<is_packed<M>, Packed<M>, M>;

template <class T>
struct MessageIn {
  using Type = T;
};
template <class M>
struct MessageIn<Packed<M>> {
  using Type = M;
};

/// The message that a T stands for, in the form in which it travels.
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

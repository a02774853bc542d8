// An image's values as bytes. Numbers are little-endian and of their type's width. A list, a map,
// a text or a blob starts with its length in 8 bytes.
#pragma once

#include <bit>
#include <cstring>
#include <functional>

#include "runtime/checkpoint/image.hpp"

namespace ringlet::detail {

static_assert(std::endian::native == std::endian::little);

template <class T>
concept PlainNumber = std::is_arithmetic_v<T> || std::is_same_v<T, std::byte>;

class Encoder {
 public:
  explicit Encoder(std::function<void(Bytes)> sink) : sink_(std::move(sink)) {}

  void operator()(auto&... values) { (put(values), ...); }

  /// Call it last.
  void flush() {
    sink_(pending_);
    pending_.clear();
  }

 private:
  static constexpr std::size_t chunk_bytes = std::size_t{4} << 20;

  void put_length(u64 length) { put(length); }
  void put_blob(const Blob& blob) {
    for (std::size_t done = 0; done < blob.bytes.size(); done += chunk_bytes) {
      const std::size_t size = std::min(chunk_bytes, blob.bytes.size() - done);
      pending_.resize(pending_.size() + size);
      blob.copy(std::span{pending_}.last(size), done);
      if (pending_.size() >= chunk_bytes) flush();
    }
  }

  template <class T>
  void put(T& value) {
    if constexpr (PlainNumber<std::remove_const_t<T>>) {
      pending_.insert(pending_.end(), bytes_of(value), bytes_of(value) + sizeof value);
    } else if constexpr (std::is_same_v<T, Blob>) {
      put_length(value.bytes.size());
      put_blob(value);
    } else if constexpr (requires { value.second; }) {
      (*this)(value.first, value.second);
    } else if constexpr (requires { value.begin(); }) {
      if constexpr (requires { value.get_allocator(); }) put_length(value.size());
      if constexpr (PlainNumber<typename T::value_type>) {
        put_blob({std::as_bytes(std::span{value})});
      } else {
        for (auto& element : value) put(element);
      }
    } else {
      fields_of(value, *this);
    }
  }

  std::function<void(Bytes)> sink_;
  std::vector<std::byte> pending_;
};

/// Its blobs refer to the bytes that it reads. Throws CheckpointError if they end too soon.
class Decoder {
 public:
  explicit Decoder(Blob source) : source_(std::move(source)), rest_(source_.bytes) {}

  void operator()(auto&... values) { (get(values), ...); }
  bool ended() const { return rest_.empty(); }

 private:
  Bytes take(u64 size) {
    if (size > rest_.size()) throw CheckpointError{"it ends in the middle of a value"};
    return std::exchange(rest_, rest_.subspan(size)).first(size);
  }

  u64 get_length() {
    u64 length = 0;
    get(length);
    return length;
  }

  template <class T>
  void get(T& value) {
    if constexpr (PlainNumber<T>) {
      std::memcpy(&value, take(sizeof value).data(), sizeof value);
    } else if constexpr (std::is_same_v<T, Blob>) {
      value = {take(get_length()), source_.owner};
    } else if constexpr (requires { typename T::mapped_type; }) {
      for (u64 left = get_length(); left != 0; --left) {
        typename T::key_type key{};
        get(key);
        get(value[key]);
      }
    } else if constexpr (requires { value.get_allocator(); }) {
      // It grows as it is read, so a wrong length cannot take all memory.
      for (u64 left = get_length(); left != 0; --left) {
        value.push_back({});
        get(value.back());
      }
    } else if constexpr (requires { value.begin(); }) {
      for (auto& element : value) get(element);
    } else {
      fields_of(value, *this);
    }
  }

  Blob source_;
  Bytes rest_;
};

}  // namespace ringlet::detail

// A frame is one MPI message: a sequence of MessagePack values, which the receiver reads in the
// order in which the sender put them.
//
// Values are encoded as in support/host_codec.hpp, except that a memory image, or a vector of
// images or numbers, is one MessagePack binary. Bulk data is put as a `Binary`: it is copied once
// into the frame, and read as a view of the frame. MPI counts a message's bytes in an int, so a
// frame stays below 2 GiB, and MessagePack's 32-bit lengths always suffice.
#pragma once

#include <algorithm>
#include <ranges>
#include <ringlet/error.hpp>
#include <vector>

#include "support/host_codec.hpp"

namespace ringlet::detail {

/// A pointer or a plain struct that travels as it lies in memory, which is safe because all ranks
/// have the same build of Ringlet. Its pointers are valid only on the rank that made them.
template <class T>
concept MemoryImage = std::is_trivially_copyable_v<T> && !std::is_arithmetic_v<T> &&
                      !std::is_enum_v<T> && !std::ranges::range<T> && !HasNamedFields<T>;

template <class T>
inline constexpr bool is_image_vector = false;
template <class T>
inline constexpr bool is_image_vector<std::vector<T>> = MemoryImage<T> || std::is_scalar_v<T>;

class Frame {
 public:
  Frame() = default;
  /// Makes a frame of `size` bytes for MPI to receive into.
  explicit Frame(std::size_t size) : bytes_(size) {}

  template <class... Values>
  static Frame of(const Values&... values) {
    Frame frame;
    frame.put(values...);
    return frame;
  }

  std::span<std::byte> bytes() { return bytes_; }
  std::size_t size() const { return bytes_.size(); }
  bool ended() const { return read_ == size(); }

  template <class... Values>
  void put(const Values&... values) {
    reserve_more((std::size_t{0} + ... + bulk_size(values)));
    [[maybe_unused]] Packer to{bytes_};
    (write(to, values), ...);
  }

  /// Appends all the values of another frame.
  void append(const Frame& more) {
    bytes_.insert(bytes_.end(), more.bytes_.begin(), more.bytes_.end());
  }

  /// Reads the next value into `value`. Throws DeviceFault if the frame holds no such value.
  template <class T>
  void get(T& value) {
    Deserializer from = deserializer_of(bytes().subspan(read_));
    read(from, value);
    read_ += from.offset();
  }

  template <class T>
  T get() {
    T value{};
    get(value);
    return value;
  }

  /// Returns a view of the next value, which must be a binary of exactly `size` bytes.
  Binary get_binary(std::size_t size) {
    const auto binary = get<Binary>();
    check(binary.size() == size);
    return binary;
  }

 private:
  template <class T>
  static std::size_t bulk_size(const T& /*value*/) {
    return 0;
  }
  static std::size_t bulk_size(const Binary& bulk) { return bulk.size(); }

  /// Grows the frame before bulk data goes in. Otherwise the few bytes that follow that data would
  /// make the vector reallocate, and copy it a second time.
  void reserve_more(std::size_t bulk_bytes) {
    constexpr std::size_t small_values_bytes = 64;
    const std::size_t needed = size() + bulk_bytes + small_values_bytes;
    if (needed > bytes_.capacity()) bytes_.reserve(std::max(needed, 2 * bytes_.capacity()));
  }

  template <class T>
  static void write(Packer& to, const T& value) {
    if constexpr (MemoryImage<T>) {
      Codec<Binary>::write(to, {bytes_of(value), sizeof value});
    } else if constexpr (is_image_vector<T>) {
      Codec<Binary>::write(to, std::as_bytes(std::span{value}));
    } else {
      write_host_value(to, value, [&](const auto& part) { write(to, part); });
    }
  }

  template <class T>
  static void read(Deserializer& from, T& value) {
    if constexpr (MemoryImage<T>) {
      copy_exactly(read_binary(from), {writable_bytes_of(value), sizeof value});
    } else if constexpr (is_image_vector<T>) {
      const Binary images = read_binary(from);
      value.resize(images.size() / sizeof(typename T::value_type));
      copy_exactly(images, std::as_writable_bytes(std::span{value}));
    } else {
      check(read_host_value(from, value, [&](auto& part) { read(from, part); }));
    }
  }

  static Binary read_binary(Deserializer& from) {
    Binary binary;
    check(Codec<Binary>::read(from, binary, 0));
    return binary;
  }

  static void copy_exactly(Binary from, std::span<std::byte> to) {
    check(from.size() == to.size());
    std::copy_n(from.data(), from.size(), to.data());
  }

  static void check(bool well_formed) {
    if (!well_formed) throw DeviceFault{"a message from another rank is cut short"};
  }

  std::vector<std::byte> bytes_;
  std::size_t read_ = 0;
};

}  // namespace ringlet::detail

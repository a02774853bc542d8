#pragma once

#include <algorithm>
#include <ringlet/detail/host/untyped_calls.hpp>
#include <ringlet/error.hpp>
#include <string>
#include <utility>
#include <vector>

namespace ringlet::detail {

/// One MPI message. Values lie in it as they do in memory, since all ranks have one build of
/// Ringlet. A list or a text starts with its length.
class Frame {
 public:
  Frame() = default;
  explicit Frame(std::size_t size) : bytes_(size) {}

  template <class... Values>
  static Frame of(const Values&... values) {
    Frame frame;
    (frame.put(values), ...);
    return frame;
  }

  std::span<std::byte> bytes() { return bytes_; }
  std::size_t size() const { return bytes_.size(); }
  bool ended() const { return read_ == size(); }

  void append(Bytes more) { bytes_.insert(bytes_.end(), more.begin(), more.end()); }

  template <class T>
  void put(const T& value) {
    if constexpr (is_list<T>) {
      put(value.size());
      for (const auto& element : value) put(element);
    } else {
      static_assert(std::is_trivially_copyable_v<T>);
      append({bytes_of(value), sizeof value});
    }
  }

  /// The next bytes, where they lie.
  Bytes take(std::size_t count) {
    if (count > size() - read_) throw DeviceFault{"a message from another rank is cut short"};
    return Bytes{bytes_}.subspan(std::exchange(read_, read_ + count), count);
  }

  template <class T>
  T get() {
    T value{};
    if constexpr (is_list<T>) {
      for (auto left = get<std::size_t>(); left != 0; --left)
        value.push_back(get<typename T::value_type>());
    } else {
      std::copy_n(take(sizeof value).data(), sizeof value, writable_bytes_of(value));
    }
    return value;
  }

 private:
  template <class T>
  static constexpr bool is_list = requires(T list) {
    list.get_allocator();
  };

  std::vector<std::byte> bytes_;
  std::size_t read_ = 0;
};

}  // namespace ringlet::detail

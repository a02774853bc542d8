/// @file
/// `String`, a text that grows.
#pragma once

#include <compare>
#include <cstddef>
#include <ringlet/detail/node/storage.hpp>
#include <string_view>

#ifndef __CUDACC_RTC__
#include <iosfwd>
#endif

namespace ringlet {

/// A text of any length, for a state. It has no closing zero byte.
///
/// To search it, take a part of it, log it or send it, use its `view()`. Copies and faults are as
/// for a `Vector`.
///
/// @threads One handler or one host thread may use it at a time.
class String {
 public:
  using value_type = char;  ///< The elements' type.

  /// Makes an empty text, which takes no memory.
  String() = default;
  /// Copies a text.
  /// @param text A `std::string_view`, a literal, a `Text` or anything else that gives a view.
  template <class From>
  requires(std::is_convertible_v<const From&, std::string_view> && !std::is_same_v<From, String>)
      String(const From& text) {
    append(text);
  }

  /// The number of bytes.
  std::size_t size() const { return bytes_.size(); }
  /// Whether it has no bytes.
  bool empty() const { return size() == 0; }
  /// A view of the text, which is valid until the text changes.
  std::string_view view() const { return {bytes_.data(), size()}; }
  /// Gives `view()`.
  operator std::string_view() const { return view(); }

  /// The start of the bytes.
  const char* data() const { return bytes_.data(); }
  /// An iterator to the first byte.
  const char* begin() const { return bytes_.data(); }
  /// The iterator past the last byte.
  const char* end() const { return begin() + size(); }
  /// Gives a byte.
  /// @param i Its index, which is checked.
  char& operator[](std::size_t i) { return bytes_.checked(i); }
  /// Gives a byte, for reading.
  /// @param i Its index, which is checked.
  char operator[](std::size_t i) const { return bytes_.checked(i); }

  /// Appends a text, and returns whether it could.
  /// @param text The text, which may be a part of this one.
  bool append(std::string_view text) {
    if (text.empty()) return true;
    const std::size_t before = size();
    const std::size_t own_offset =
        reinterpret_cast<detail::u64>(text.data()) - reinterpret_cast<detail::u64>(begin());
    if (!bytes_.reserve(before + text.size())) return false;
    const char* from = own_offset < before ? begin() + own_offset : text.data();
    for (std::size_t i = 0; i < text.size(); ++i) bytes_[before + i] = from[i];
    bytes_.set_size(static_cast<detail::u32>(before + text.size()));
    return true;
  }
  /// Appends a byte, and returns whether it could.
  /// @param byte The byte.
  bool push_back(char byte) { return append({&byte, 1}); }
  /// Appends a text.
  /// @param text The text, which may be a part of this one.
  String& operator+=(std::string_view text) {
    append(text);
    return *this;
  }
  /// Appends a byte.
  /// @param byte The byte.
  String& operator+=(char byte) { return *this += {&byte, 1}; }
  /// Returns a text with another appended.
  friend String operator+(String text, std::string_view more) {
    text += more;
    return text;
  }
  /// Makes room for bytes, and returns whether it could.
  /// @param count How many it must have room for in all.
  bool reserve(std::size_t count) { return bytes_.reserve(count); }

  /// Removes some bytes.
  /// @param first The index of the first, which may be at most `size()`.
  /// @param count How many. It is cut to what the text has.
  void erase(std::size_t first, std::size_t count = std::string_view::npos) {
    if (first > size()) return detail::note_fault(detail::Cause::bad_element);
    bytes_.erase(static_cast<detail::u32>(first),
                 static_cast<detail::u32>(count < size() - first ? count : size() - first));
  }
  /// Removes all the bytes, and keeps the memory. To free that too, assign `String{}`.
  void clear() { erase(0); }

  /// Whether it has the same bytes as another text.
  /// @param other Anything that gives a `std::string_view`.
  template <class Other>
  requires std::is_convertible_v<const Other&, std::string_view>
  bool operator==(const Other& other) const { return view() == std::string_view{other}; }
  /// Whether it has the same bytes as another.
  /// @param other The other.
  bool operator==(const String& other) const { return view() == other.view(); }
  /// Orders it and another by their bytes.
  /// @param other The other.
  auto operator<=>(const String& other) const { return view().compare(other.view()) <=> 0; }

#ifndef __CUDACC_RTC__
  /// Writes the text to a stream, on the host.
  template <class CharTraits>
  friend auto& operator<<(std::basic_ostream<char, CharTraits>& out, const String& text) {
    return out << text.view();
  }
#endif

 private:
  detail::Storage<char> bytes_;
};

namespace detail {
template <>
struct ElementTypes<String> {
  using Type = TypeList<char>;
};
}  // namespace detail

}  // namespace ringlet

/// @file
/// `Text`, a short string that is held by value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace ringlet {

namespace detail {
struct Access;

/// The bit of a Text's size byte which says that the text was cut short, and so cannot be a key.
/// From a capacity of 128 the size needs that bit, but a text that was cut there is too long for a
/// key anyway.
constexpr std::uint8_t cut_bit_of(std::size_t capacity) { return capacity < 128 ? 128 : 0; }

/// The length of a Text, given its capacity and its size byte.
constexpr std::size_t text_size(std::size_t capacity, std::size_t last_byte) {
  return last_byte & (0xFFU ^ cut_bit_of(capacity));
}
}  // namespace detail

/// A short string that is held by value, so that a state or a message may contain it.
///
/// It converts from and to `std::string_view`, and has no terminating zero. Text that is too long
/// is cut short, before the UTF-8 character that does not fit. A `Text` that was cut is refused as
/// a key, but otherwise behaves as the bytes that were kept. For longer text, see
/// [Variable-length messages](docs/messagepack.md).
///
/// @code
/// ringlet::Text<15> name = "sensor";
/// name.append("-7");
/// const bool same = name == "sensor-7";
/// @endcode
///
/// @tparam Capacity The most bytes that it holds, from 1 to 255.
/// @threads Handlers and any host thread may use it. States and messages may hold it.
template <std::size_t Capacity>
class Text {
  static_assert(Capacity >= 1 && Capacity <= 255, "a Text holds 1 to 255 bytes");

 public:
  /// The most bytes that it holds.
  static constexpr std::size_t capacity = Capacity;

  /// Makes an empty text.
  Text() = default;

  /// Copies a string, and cuts it short if it does not fit.
  /// @param text The bytes to copy.
  constexpr Text(std::string_view text) { append(text); }

  /// Copies a C string, and cuts it short if it does not fit.
  /// @param text A zero-terminated string, which must not be null.
  constexpr Text(const char* text) { append(text); }

  /// Copies a `Text` of another capacity, and cuts it short if it does not fit.
  /// @param text The text to copy. If it was cut short, the copy counts as cut too.
  template <std::size_t Other>
  constexpr explicit Text(const Text<Other>& text) {
    append(text.view());
    if (text.was_cut()) size_ |= cut_bit;
  }

  /// Adds as much of a string to the end as fits.
  /// @param text The bytes to add.
  /// @return Whether all of them fitted. If not, this text counts as cut short.
  constexpr bool append(std::string_view text) {
    std::size_t count = text.size();
    if (count > Capacity - size()) {
      count = Capacity - size();
      while (count != 0 && (text[count] & 0xC0) == 0x80) --count;
      size_ |= cut_bit;
    }
    char* const end = bytes_ + size();
    for (std::size_t i = 0; i < count; ++i) end[i] = text[i];
    size_ += static_cast<std::uint8_t>(count);
    return count == text.size();
  }

  /// The length in bytes.
  constexpr std::size_t size() const { return detail::text_size(Capacity, size_); }
  /// Whether the length is zero.
  constexpr bool empty() const { return size() == 0; }
  /// A view of the bytes, which lasts as long as this object.
  constexpr std::string_view view() const { return {bytes_, size()}; }
  /// Converts to a view of the bytes, which lasts as long as this object.
  constexpr operator std::string_view() const { return view(); }

  /// Whether a text has the same bytes as a string.
  friend constexpr bool operator==(const Text& a, std::string_view b) { return a.view() == b; }
  /// Whether a text has the same bytes as a C string.
  friend constexpr bool operator==(const Text& a, const char* b) { return a.view() == b; }
  /// Whether two texts have the same bytes, whatever their capacities.
  template <std::size_t Other>
  constexpr bool operator==(const Text<Other>& other) const {
    return view() == other.view();
  }

 private:
  friend struct detail::Access;
  template <std::size_t>
  friend class Text;

  static constexpr std::uint8_t cut_bit = detail::cut_bit_of(Capacity);

  constexpr bool was_cut() const { return (size_ & cut_bit) != 0; }

  char bytes_[Capacity] = {};
  std::uint8_t size_ = 0;
};

}  // namespace ringlet

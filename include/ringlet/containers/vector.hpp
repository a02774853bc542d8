/// @file
/// `Vector`, an array that grows.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <ringlet/detail/node/storage.hpp>

namespace ringlet {

/// An array that grows, as a `std::vector` does. A copy has its own elements.
///
/// A call that finds no memory, or that names an element which does not exist, changes nothing and
/// [fails the handler](docs/containers.md#faults). Outside a handler it throws. Growing moves the
/// elements, and so ends all references and iterators to them.
///
/// @code
/// struct History {
///   ringlet::Vector<float> readings;
///   void on(Reading reading) { readings.push_back(reading.value); }
/// };
/// @endcode
///
/// @tparam T The elements' type: anything that a state may hold, aligned to at most 16 bytes.
/// @threads One handler or one host thread may use it at a time.
template <class T>
class Vector {
 public:
  using value_type = T;             ///< The elements' type.
  using iterator = T*;              ///< A pointer to an element.
  using const_iterator = const T*;  ///< A pointer to an element that cannot be changed.

  /// Makes an empty vector, which takes no memory.
  Vector() = default;
  /// Makes a vector of equal elements.
  /// @param count How many.
  /// @param value What each is a copy of.
  explicit Vector(std::size_t count, const T& value = T()) { resize(count, value); }
  /// Makes a vector with copies of a list's elements.
  /// @param values The elements.
  Vector(std::initializer_list<T> values) : Vector(values.begin(), values.end()) {}
  /// Makes a vector with copies of a range's elements.
  /// @param first The start of the range.
  /// @param last Its end.
  template <class Iterator>
  requires(!std::is_integral_v<Iterator>) Vector(Iterator first, Iterator last) {
    while (first != last && push_back(*first)) ++first;
  }

  /// The number of elements.
  std::size_t size() const { return elements_.size(); }
  /// Whether it has no elements.
  bool empty() const { return size() == 0; }
  /// How many elements it can have without growing.
  std::size_t capacity() const { return elements_.capacity(); }

  /// The start of the elements, which lie side by side. Access through it is not checked.
  T* data() { return elements_.data(); }
  /// The start of the elements, for reading.
  const T* data() const { return elements_.data(); }
  /// An iterator to the first element.
  T* begin() { return data(); }
  /// An iterator to the first element, for reading.
  const T* begin() const { return data(); }
  /// The iterator past the last element.
  T* end() { return data() + size(); }
  /// The iterator past the last element, for reading.
  const T* end() const { return data() + size(); }
  /// An iterator that goes backwards from the last element.
  auto rbegin() { return std::reverse_iterator<T*>{end()}; }
  /// An iterator that goes backwards from the last element, for reading.
  auto rbegin() const { return std::reverse_iterator<const T*>{end()}; }
  /// The end of going backwards.
  auto rend() { return std::reverse_iterator<T*>{begin()}; }
  /// The end of going backwards, for reading.
  auto rend() const { return std::reverse_iterator<const T*>{begin()}; }

  /// Gives an element.
  /// @param i Its index, which is checked.
  RINGLET_DETAIL_INLINE T& operator[](std::size_t i) { return elements_.checked(i); }
  /// Gives an element, for reading.
  /// @param i Its index, which is checked.
  RINGLET_DETAIL_INLINE const T& operator[](std::size_t i) const { return elements_.checked(i); }
  /// Does what `[]` does.
  /// @param i The element's index.
  T& at(std::size_t i) { return (*this)[i]; }
  /// Does what `[]` does, for reading.
  /// @param i The element's index.
  const T& at(std::size_t i) const { return (*this)[i]; }
  /// The first element.
  T& front() { return (*this)[0]; }
  /// The first element, for reading.
  const T& front() const { return (*this)[0]; }
  /// The last element.
  T& back() { return (*this)[size() - 1]; }
  /// The last element, for reading.
  const T& back() const { return (*this)[size() - 1]; }

  /// Appends an element, and returns whether it could.
  /// @param value The element.
  RINGLET_DETAIL_INLINE bool push_back(T value) { return elements_.push(std::move(value)); }
  /// Appends an element, and returns it.
  /// @param arguments What the element is made from.
  template <class... Arguments>
  RINGLET_DETAIL_INLINE T& emplace_back(Arguments&&... arguments) {
    const bool stored = push_back(detail::made_from<T>(std::forward<Arguments>(arguments)...));
    return stored ? elements_[size() - 1] : detail::placeholder<T>();
  }
  /// Removes the last element.
  RINGLET_DETAIL_INLINE void pop_back() {
    empty() ? detail::note_fault(detail::Cause::bad_element)
            : elements_.erase(elements_.size() - 1, 1);
  }

  /// Inserts an element, and returns an iterator to it.
  /// @param before The element that is to follow it, or `end()`.
  /// @param value The element.
  T* insert(const T* before, T value) {
    if (!has_range(before, before)) return end();
    const auto at = static_cast<detail::u32>(before - data());
    const detail::u32 count = elements_.size();
    if (!elements_.accepts(value) || !elements_.reserve(size() + 1)) return end();
    for (detail::u32 i = count; i > at; --i) detail::relocate(&elements_[i], &elements_[i - 1]);
    ::new (elements_.place(at)) T(std::move(value));
    elements_.set_size(count + 1);
    return data() + at;
  }

  /// Inserts copies of a range's elements, and returns an iterator to the first of them.
  /// @param before The element that is to follow them, or `end()`.
  /// @param first The start of the range, which must not lie in this vector.
  /// @param last Its end.
  template <class Iterator>
  requires(!std::is_integral_v<Iterator>) T* insert(const T* before, Iterator first,
                                                    Iterator last) {
    if (!has_range(before, before)) return end();
    const auto at = static_cast<detail::u32>(before - data());
    const detail::u32 count = elements_.size();
    while (first != last && push_back(*first)) ++first;
    if (first != last) return erase(begin() + count, end());
    // Three reversals bring the new elements from the end to their place.
    const auto reverse = [&](detail::u32 low, detail::u32 high) {
      for (; low + 1 < high; ++low, --high)
        elements_[low] = std::exchange(elements_[high - 1], std::move(elements_[low]));
    };
    if (at != count) {
      reverse(at, count);
      reverse(count, elements_.size());
      reverse(at, elements_.size());
    }
    return data() + at;
  }

  /// Removes an element, and returns an iterator to the one that followed it.
  /// @param position The element.
  T* erase(const T* position) { return erase(position, position + 1); }
  /// Removes a range of elements, and returns an iterator to the one that followed them.
  /// @param first The start of the range.
  /// @param last Its end.
  T* erase(const T* first, const T* last) {
    if (!has_range(first, last)) return end();
    const auto at = static_cast<detail::u32>(first - data());
    elements_.erase(at, static_cast<detail::u32>(last - first));
    return data() + at;
  }

  /// Removes all the elements, and keeps the memory. To free that too, assign `{}`.
  void clear() { elements_.erase(0, elements_.size()); }

  /// Removes elements from the end, or appends copies of a value. Returns whether it could.
  /// @param count The new size.
  /// @param value What each new element is a copy of.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): it may be one of the elements
  bool resize(std::size_t count, T value = T()) {
    const detail::u32 before = elements_.size();
    if (count <= before) {
      elements_.erase(static_cast<detail::u32>(count), before - static_cast<detail::u32>(count));
      return true;
    }
    if (!reserve(count)) return false;
    for (std::size_t i = before; i < count; ++i) ::new (elements_.place(i)) T(value);
    elements_.set_size(static_cast<detail::u32>(count));
    if (elements_.accepts(value)) return true;
    elements_.erase(before, elements_.size() - before);
    return false;
  }

  /// Makes room for elements, and returns whether it could.
  /// @param count How many it must have room for in all.
  bool reserve(std::size_t count) { return elements_.reserve(count); }

  /// Whether both have equal elements in the same order.
  friend bool operator==(const Vector& a, const Vector& b) {
    if (a.size() != b.size()) return false;
    std::size_t i = 0;
    while (i < a.size() && a.elements_[i] == b.elements_[i]) ++i;
    return i == a.size();
  }

 private:
  bool has_range(const T* first, const T* last) const {
    if (begin() <= first && first <= last && last <= end()) return true;
    detail::note_fault(detail::Cause::bad_element);
    return false;
  }

  detail::Storage<T> elements_;
};

/// Removes the elements for which a predicate holds, and returns their number.
/// @param vector The vector. Its other elements keep their order.
/// @param predicate A callable that takes an element.
template <class T, class Predicate>
std::size_t erase_if(Vector<T>& vector, Predicate predicate) {
  T* kept = vector.begin();
  for (T& each : vector) {
    if (predicate(each)) continue;
    if (kept != &each) *kept = std::move(each);
    ++kept;
  }
  const auto count = static_cast<std::size_t>(vector.end() - kept);
  vector.erase(kept, vector.end());
  return count;
}

namespace detail {
template <class T>
struct ElementTypes<Vector<T>> {
  using Type = TypeList<T>;
};
}  // namespace detail

}  // namespace ringlet

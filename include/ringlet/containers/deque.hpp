/// @file
/// `Deque`, a queue with two ends.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <ringlet/detail/node/index_iterator.hpp>
#include <ringlet/detail/node/storage.hpp>

namespace ringlet {

/// A queue that grows, and that adds and removes elements at both ends in constant time.
///
/// It is a ring in one block, so growing moves the elements, unlike in a `std::deque`. Copies and
/// faults are as for a `Vector`.
///
/// @code
/// window.push_back(sample);
/// while (!window.empty() && window.front().time < sample.time - span) window.pop_front();
/// @endcode
///
/// @tparam T The elements' type: anything that a state may hold, aligned to at most 16 bytes.
/// @threads One handler or one host thread may use it at a time.
template <class T>
class Deque {
 public:
  using value_type = T;                              ///< The elements' type.
  using iterator = detail::IndexIterator<Deque, T>;  ///< A random-access iterator.
  /// A random-access iterator for reading.
  using const_iterator = detail::IndexIterator<const Deque, const T>;

  /// Makes an empty deque, which takes no memory.
  Deque() = default;
  /// Makes a deque with copies of a list's elements.
  /// @param values The elements.
  Deque(std::initializer_list<T> values) {
    for (const T& each : values) push_back(each);
  }
  /// Copies the elements.
  /// @param other The deque to copy.
  Deque(const Deque& other) {
    if (other.empty() || !move_to_ring_of(other.size())) return;
    for (const T& each : other) push_back(each);
  }
  /// Takes the elements.
  /// @param other The deque to take them from, which is left empty.
  constexpr Deque(Deque&& other) noexcept
      : ring_(std::move(other.ring_)),
        head_(std::exchange(other.head_, 0U)),
        count_(std::exchange(other.count_, 0U)) {}
  /// Replaces the elements with copies.
  /// @param other The deque to copy.
  Deque& operator=(const Deque& other) {  // NOLINT(cert-oop54-cpp)
    detail::assign_copy(*this, other);
    return *this;
  }
  /// Replaces the elements.
  /// @param other The deque to take them from, which is left empty.
  Deque& operator=(Deque&& other) noexcept {
    if (ring_.is_in_placeholder()) return *this;
    Deque taken(std::move(other));
    ring_ = std::move(taken.ring_);
    head_ = taken.head_;
    count_ = taken.count_;
    return *this;
  }
  /// Frees the elements.
  constexpr ~Deque() {
    head_ = count_ = 0;
    if (!std::is_constant_evaluated()) detail::keep_stores(this);
  }

  /// The number of elements.
  std::size_t size() const { return count_; }
  /// Whether it has no elements.
  bool empty() const { return count_ == 0; }

  /// An iterator to the front element.
  iterator begin() { return {*this, 0}; }
  /// An iterator to the front element, for reading.
  const_iterator begin() const { return {*this, 0}; }
  /// The iterator past the back element.
  iterator end() { return {*this, size()}; }
  /// The iterator past the back element, for reading.
  const_iterator end() const { return {*this, size()}; }

  /// Gives an element.
  /// @param i Its index from the front, which is checked.
  RINGLET_DETAIL_INLINE T& operator[](std::size_t i) { return checked(i); }
  /// Gives an element, for reading.
  /// @param i Its index from the front, which is checked.
  RINGLET_DETAIL_INLINE const T& operator[](std::size_t i) const { return checked(i); }
  /// The front element.
  T& front() { return checked(0); }
  /// The front element, for reading.
  const T& front() const { return checked(0); }
  /// The back element.
  T& back() { return checked(size() - 1); }
  /// The back element, for reading.
  const T& back() const { return checked(size() - 1); }

  /// Adds an element at the back, and returns whether it could.
  /// @param value The element.
  RINGLET_DETAIL_INLINE bool push_back(T value) {
    if (!has_room_for(value)) return false;
    ::new (ring_.place(slot_of(count_++))) T(std::move(value));
    return true;
  }
  /// Adds an element at the back, and returns it.
  /// @param arguments What the element is made from.
  template <class... Arguments>
  T& emplace_back(Arguments&&... arguments) {
    const bool stored = push_back(detail::made_from<T>(std::forward<Arguments>(arguments)...));
    return stored ? back() : detail::placeholder<T>();
  }
  /// Adds an element at the front, and returns whether it could.
  /// @param value The element.
  RINGLET_DETAIL_INLINE bool push_front(T value) {
    if (!has_room_for(value)) return false;
    head_ = slot_of(ring_.size() - 1);
    ++count_;
    ::new (ring_.place(head_)) T(std::move(value));
    return true;
  }
  /// Removes the back element.
  RINGLET_DETAIL_INLINE void pop_back() {
    empty() ? detail::note_fault(detail::Cause::bad_element) : end_element(slot_of(--count_));
  }
  /// Removes the front element.
  RINGLET_DETAIL_INLINE void pop_front() {
    if (empty()) return detail::note_fault(detail::Cause::bad_element);
    --count_;
    end_element(std::exchange(head_, slot_of(1)));
  }
  /// Removes all the elements, and keeps the memory. To free that too, assign `{}`.
  void clear() {
    while (!empty()) pop_back();
  }
  /// Makes room for elements, and returns whether it could.
  /// @param count How many it must have room for in all.
  bool reserve(std::size_t count) { return count <= ring_.size() || move_to_ring_of(count); }

  /// Whether both have equal elements in the same order.
  friend bool operator==(const Deque& a, const Deque& b) {
    if (a.size() != b.size()) return false;
    std::size_t i = 0;
    while (i < a.size() && a[i] == b[i]) ++i;
    return i == a.size();
  }

 private:
  using u32 = detail::u32;

  RINGLET_DETAIL_INLINE u32 slot_of(u32 i) const {
    return head_ + i < ring_.size() ? head_ + i : head_ + i - ring_.size();
  }
  RINGLET_DETAIL_INLINE T& checked(std::size_t i) const {
    if (i >= count_) [[unlikely]]
      return detail::missing_element<T>();
    return ring_[slot_of(static_cast<u32>(i))];
  }

  /// Every slot of the ring counts as an element. A vacant one is zero if it has containers.
  RINGLET_DETAIL_INLINE static void vacate(void* slot) {
    for (std::size_t i = 0; i < sizeof(T); ++i) static_cast<std::byte*>(slot)[i] = {};
  }
  RINGLET_DETAIL_INLINE void end_element([[maybe_unused]] u32 slot) {
    if constexpr (!std::is_trivially_destructible_v<T>) {
      ring_[slot].~T();
      vacate(ring_.place(slot));
    }
  }

  RINGLET_DETAIL_INLINE bool has_room_for(const T& value) {
    return ring_.accepts(value) && (count_ < ring_.size() || move_to_ring_of(size() + 1));
  }

  bool move_to_ring_of(std::size_t least) {
    detail::Storage<T> larger;
    if (!larger.reserve(least)) return false;
    larger.set_size(larger.capacity());
    for (u32 i = 0; i < count_; ++i) detail::relocate(&larger[i], &ring_[slot_of(i)]);
    for (u32 i = count_; i < larger.size(); ++i) vacate(larger.place(i));
    ring_.set_size(0);
    ring_ = std::move(larger);
    head_ = 0;
    return true;
  }

  detail::Storage<T> ring_;
  u32 head_ = 0;
  u32 count_ = 0;
};

namespace detail {
template <class T>
struct ElementTypes<Deque<T>> {
  using Type = TypeList<T>;
};
}  // namespace detail

}  // namespace ringlet

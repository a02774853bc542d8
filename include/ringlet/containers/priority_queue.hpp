/// @file
/// `PriorityQueue`, a binary heap.
#pragma once

#include <cstddef>
#include <ringlet/detail/node/storage.hpp>

namespace ringlet {

/// Compares with `<`, so that a `PriorityQueue` has its greatest element on top.
struct Less {
  /// Whether the first is less than the second.
  /// @param a The first.
  /// @param b The second.
  template <class T>
  constexpr bool operator()(const T& a, const T& b) const {
    return a < b;
  }
};

/// Compares with `<` the other way round, so that a `PriorityQueue` has its least element on top.
struct Greater {
  /// Whether the second is less than the first.
  /// @param a The first.
  /// @param b The second.
  template <class T>
  constexpr bool operator()(const T& a, const T& b) const {
    return b < a;
  }
};

/// A queue that grows, and that gives its greatest element first, as a `std::priority_queue` does.
///
/// `push` and `pop` take logarithmic time. Copies and faults are as for a `Vector`.
///
/// @code
/// ringlet::PriorityQueue<Event, ringlet::Greater> pending;   // the earliest first
/// while (!pending.empty() && pending.top().time <= now) pending.pop();
/// @endcode
///
/// @tparam T The elements' type: anything that a state may hold, aligned to at most 16 bytes.
/// @tparam Compare An empty type whose call says whether one element comes out after another.
/// @threads One handler or one host thread may use it at a time.
template <class T, class Compare = Less>
class PriorityQueue {
  static_assert(std::is_empty_v<Compare>, "a PriorityQueue's comparison has no fields");

 public:
  using value_type = T;  ///< The elements' type.

  /// The number of elements.
  std::size_t size() const { return heap_.size(); }
  /// Whether it has no elements.
  bool empty() const { return size() == 0; }
  /// The element that `pop` would remove.
  RINGLET_DETAIL_INLINE const T& top() const { return heap_.checked(0); }
  /// An iterator over all the elements, which are in no useful order.
  const T* begin() const { return heap_.data(); }
  /// The iterator past the last of them.
  const T* end() const { return begin() + size(); }

  /// Adds an element, and returns whether it could.
  /// @param value The element.
  bool push(T value) {
    if (!heap_.accepts(value) || !heap_.reserve(size() + 1)) return false;
    detail::u32 hole = heap_.size();
    heap_.set_size(hole + 1);
    for (; hole != 0 && Compare{}(heap_[(hole - 1) / 2], value); hole = (hole - 1) / 2)
      detail::relocate(&heap_[hole], &heap_[(hole - 1) / 2]);
    ::new (heap_.place(hole)) T(std::move(value));
    return true;
  }

  /// Adds an element, and returns whether it could.
  /// @param arguments What the element is made from.
  template <class... Arguments>
  bool emplace(Arguments&&... arguments) {
    return push(detail::made_from<T>(std::forward<Arguments>(arguments)...));
  }
  /// Makes room for elements, and returns whether it could.
  /// @param count How many it must have room for in all.
  bool reserve(std::size_t count) { return heap_.reserve(count); }

  /// Removes the top element.
  void pop() {
    if (empty()) return detail::note_fault(detail::Cause::bad_element);
    const detail::u32 last = heap_.size() - 1;
    heap_.set_size(last);
    heap_[0].~T();
    if (last != 0) detail::relocate(&heap_[sink(0, heap_[last])], &heap_[last]);
  }

  /// Removes all the elements, and keeps the memory. To free that too, assign `{}`.
  void clear() { heap_.erase(0, heap_.size()); }

  /// Removes the elements for which a predicate holds, in linear time, and returns their number.
  /// @param queue The queue.
  /// @param predicate A callable that takes an element.
  template <class Predicate>
  friend std::size_t erase_if(PriorityQueue& queue, Predicate predicate) {
    return queue.remove(predicate);
  }

 private:
  /// Moves an empty place down until `value` belongs there, and returns where it ends.
  detail::u32 sink(detail::u32 hole, const T& value) {
    for (detail::u32 child = 2 * hole + 1; child < heap_.size(); child = 2 * hole + 1) {
      if (child + 1 < heap_.size() && Compare{}(heap_[child], heap_[child + 1])) ++child;
      if (!Compare{}(value, heap_[child])) break;
      detail::relocate(&heap_[std::exchange(hole, child)], &heap_[child]);
    }
    return hole;
  }

  template <class Predicate>
  std::size_t remove(Predicate& predicate) {
    const detail::u32 before = heap_.size();
    detail::u32 kept = 0;
    for (detail::u32 i = 0; i < before; ++i) {
      if (predicate(static_cast<const T&>(heap_[i]))) {
        heap_[i].~T();
      } else if (kept++ != i) {
        detail::relocate(&heap_[kept - 1], &heap_[i]);
      }
    }
    if (kept == before) return 0;
    heap_.set_size(kept);
    // The first free place holds each element while it sinks.
    for (detail::u32 i = kept / 2; i-- != 0;) {
      detail::relocate(&heap_[kept], &heap_[i]);
      detail::relocate(&heap_[sink(i, heap_[kept])], &heap_[kept]);
    }
    return before - kept;
  }

  detail::Storage<T> heap_;
};

namespace detail {
template <class T, class Compare>
struct ElementTypes<PriorityQueue<T, Compare>> {
  using Type = TypeList<T>;
};
}  // namespace detail

}  // namespace ringlet

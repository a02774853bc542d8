// The heap algorithms. They leave equivalent elements where libstdc++'s do, and libcu++'s do not.
#pragma once
#include <ringlet_algorithms.h>

#include <cuda/std/__functional/operations.h>

namespace std {
namespace ringlet_detail {

/// Being constrained by this, an algorithm wins over libcu++'s where an argument brings that in.
template <class Iterator>
concept Indexable = requires(Iterator at) {
  at[0];
};

template <class Iterator>
using ValueOf = typename iterator_traits<Iterator>::value_type;

using Ascending = ::cuda::std::less<>;

/// Puts the value into the hole, or into the highest place up to `top` that it belongs in.
template <class Iterator, class Less>
constexpr void sift_up(Iterator heap, ptrdiff_t top, ptrdiff_t hole, ValueOf<Iterator> value,
                       Less& less) {
  for (; hole > top && less(heap[(hole - 1) / 2], value); hole = (hole - 1) / 2)
    heap[hole] = std::move(heap[(hole - 1) / 2]);
  heap[hole] = std::move(value);
}

/// Moves the hole at `top` down to a leaf, and sifts the value up from there.
template <class Iterator, class Less>
constexpr void refill(Iterator heap, ptrdiff_t size, ptrdiff_t top, ValueOf<Iterator> value,
                      Less& less) {
  ptrdiff_t hole = top;
  for (ptrdiff_t child = 2 * hole + 1; child < size; child = 2 * hole + 1) {
    if (child + 1 < size && !less(heap[child + 1], heap[child])) ++child;
    heap[hole] = std::move(heap[child]);
    hole = child;
  }
  ringlet_detail::sift_up(heap, top, hole, std::move(value), less);
}

/// Exchanges the heap's greatest element with one outside it.
template <class Iterator, class Less>
constexpr void exchange_top(Iterator first, Iterator last, Iterator outside, Less& less) {
  ValueOf<Iterator> value = std::move(*outside);
  *outside = std::move(*first);
  ringlet_detail::refill(first, last - first, 0, std::move(value), less);
}

}  // namespace ringlet_detail

template <ringlet_detail::Indexable Iterator, class Less = ringlet_detail::Ascending>
constexpr void push_heap(Iterator first, Iterator last, Less less = {}) {
  ringlet_detail::sift_up(first, 0, last - first - 1, std::move(*(last - 1)), less);
}

template <ringlet_detail::Indexable Iterator, class Less = ringlet_detail::Ascending>
constexpr void pop_heap(Iterator first, Iterator last, Less less = {}) {
  if (last - first > 1) ringlet_detail::exchange_top(first, last - 1, last - 1, less);
}

template <ringlet_detail::Indexable Iterator, class Less = ringlet_detail::Ascending>
constexpr void make_heap(Iterator first, Iterator last, Less less = {}) {
  for (ptrdiff_t top = (last - first) / 2; top-- > 0;)
    ringlet_detail::refill(first, last - first, top, std::move(first[top]), less);
}

template <ringlet_detail::Indexable Iterator, class Less = ringlet_detail::Ascending>
constexpr void sort_heap(Iterator first, Iterator last, Less less = {}) {
  for (; last - first > 1; --last) std::pop_heap(first, last, less);
}

namespace ringlet_detail {

/// Makes a heap of the least elements, before `middle`.
template <class Iterator, class Less>
constexpr void keep_least(Iterator first, Iterator middle, Iterator last, Less& less) {
  std::make_heap(first, middle, less);
  for (Iterator at = middle; at != last; ++at) {
    if (less(*at, *first)) ringlet_detail::exchange_top(first, middle, at, less);
  }
}

}  // namespace ringlet_detail

template <ringlet_detail::Indexable Iterator, class Less = ringlet_detail::Ascending>
constexpr void partial_sort(Iterator first, Iterator middle, Iterator last, Less less = {}) {
  ringlet_detail::keep_least(first, middle, last, less);
  std::sort_heap(first, middle, less);
}

template <class Input, ringlet_detail::Indexable Iterator, class Less = ringlet_detail::Ascending>
constexpr Iterator partial_sort_copy(Input next, Input end, Iterator first, Iterator limit,
                                     Less less = {}) {
  Iterator last = first;
  while (next != end && last != limit) *last++ = *next++;
  std::make_heap(first, last, less);
  for (; next != end && first != last; ++next) {
    if (less(*next, *first)) ringlet_detail::refill(first, last - first, 0, *next, less);
  }
  std::sort_heap(first, last, less);
  return last;
}

}  // namespace std

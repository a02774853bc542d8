// `sort` and `nth_element`, by introsort with libstdc++'s pivots and thresholds, so that equivalent
// elements end in the same order as on the host. Neither recurses, since one recursive function
// makes every GPU thread reserve a large stack.
#pragma once
#include <ringlet_heap.h>

namespace std {
namespace ringlet_detail {

/// A range has fewer than 2^32 elements, and is halved to go a level deeper.
inline constexpr int most_halvings = 32;

constexpr uint32_t partitions_allowed(ptrdiff_t size) {
  uint32_t allowed = 0;
  for (; size > 1; size /= 2) allowed += 2;
  return allowed;
}

template <class Iterator, class Less>
constexpr void insertion_sort(Iterator first, Iterator last, Less& less) {
  for (Iterator next = first; next != last; ++next) {
    ValueOf<Iterator> value = std::move(*next);
    Iterator hole = next;
    for (; hole != first && less(value, *(hole - 1)); --hole) *hole = std::move(*(hole - 1));
    *hole = std::move(value);
  }
}

template <class Iterator, class Less>
constexpr Iterator median_of(Iterator a, Iterator b, Iterator c, Less& less) {
  if (less(*a, *b)) return less(*b, *c) ? b : less(*a, *c) ? c : a;
  return less(*a, *c) ? a : less(*b, *c) ? c : b;
}

/// Hoare's partition around a median of three, which is kept at the front. Returns the cut.
template <class Iterator, class Less>
constexpr Iterator split(Iterator first, Iterator last, Less& less) {
  std::iter_swap(first,
                 ringlet_detail::median_of(first + 1, first + (last - first) / 2, last - 1, less));
  for (Iterator low = first, high = last;; std::iter_swap(low, high)) {
    do ++low;
    while (less(*low, *first));
    do --high;
    while (less(*first, *high));
    if (low >= high) return low;
  }
}

}  // namespace ringlet_detail

template <ringlet_detail::Indexable Iterator, class Less = ringlet_detail::Ascending>
constexpr void sort(Iterator first, Iterator last, Less less = {}) {
  constexpr uint32_t left_to_insertion = 16;
  struct Part {
    uint32_t begin, end, partitions;
  };
  Part waiting[ringlet_detail::most_halvings];
  waiting[0] = {0, static_cast<uint32_t>(last - first),
                ringlet_detail::partitions_allowed(last - first)};
  for (int count = 1; count != 0;) {
    const auto [begin, end, partitions] = waiting[--count];
    if (end - begin <= left_to_insertion) {
      ringlet_detail::insertion_sort(first + begin, first + end, less);
    } else if (partitions == 0) {
      std::partial_sort(first + begin, first + end, first + end, less);
    } else {
      const auto cut =
          static_cast<uint32_t>(ringlet_detail::split(first + begin, first + end, less) - first);
      // The smaller part goes on top, which bounds how many wait.
      const bool low_is_smaller = cut - begin < end - cut;
      waiting[count + low_is_smaller] = {begin, cut, partitions - 1};
      waiting[count + !low_is_smaller] = {cut, end, partitions - 1};
      count += 2;
    }
  }
}

template <ringlet_detail::Indexable Iterator, class Less = ringlet_detail::Ascending>
constexpr void nth_element(Iterator first, Iterator nth, Iterator last, Less less = {}) {
  if (nth == last) return;
  for (uint32_t partitions = ringlet_detail::partitions_allowed(last - first); last - first > 3;
       --partitions) {
    if (partitions == 0) {
      ringlet_detail::keep_least(first, nth + 1, last, less);
      return std::iter_swap(first, nth);
    }
    const Iterator cut = ringlet_detail::split(first, last, less);
    (cut <= nth ? first : last) = cut;
  }
  ringlet_detail::insertion_sort(first, last, less);
}

}  // namespace std

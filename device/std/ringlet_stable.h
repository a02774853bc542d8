// The stable algorithms. With no heap for a buffer, they move elements by rotation, which costs a
// further factor of log n. Like `sort`, they do not recurse.
#pragma once
#include <ringlet_sort.h>

namespace std {

template <ringlet_detail::Indexable Iterator, class Less = ringlet_detail::Ascending>
constexpr void inplace_merge(Iterator first, Iterator middle, Iterator last, Less less = {}) {
  struct Runs {
    uint32_t begin, seam, end;
  };
  const auto index = [&](Iterator at) { return static_cast<uint32_t>(at - first); };
  Runs waiting[ringlet_detail::most_halvings + 1];
  waiting[0] = {0, index(middle), index(last)};
  for (int count = 1; count != 0;) {
    const Runs runs = waiting[--count];
    const Iterator begin = first + runs.begin, seam = first + runs.seam, end = first + runs.end;
    if (begin == seam || seam == end || !less(*seam, *(seam - 1))) continue;
    // Halve the longer run, cut the other at the same value, and exchange the two inner pieces.
    Iterator low = begin + (seam - begin) / 2, high = seam + (end - seam) / 2;
    if (seam - begin >= end - seam) {
      high = std::lower_bound(seam, end, *low, less);
    } else {
      low = std::upper_bound(begin, seam, *high, less);
    }
    const Iterator cut = std::rotate(low, seam, high);
    const bool low_is_smaller = cut - begin < end - cut;
    waiting[count + low_is_smaller] = {runs.begin, index(low), index(cut)};
    waiting[count + !low_is_smaller] = {index(cut), index(high), runs.end};
    count += 2;
  }
}

template <ringlet_detail::Indexable Iterator, class Less = ringlet_detail::Ascending>
constexpr void stable_sort(Iterator first, Iterator last, Less less = {}) {
  constexpr ptrdiff_t shortest_run = 8;
  const ptrdiff_t size = last - first;
  const auto at = [&](ptrdiff_t i) { return i < size ? first + i : last; };
  for (ptrdiff_t i = 0; i < size; i += shortest_run)
    ringlet_detail::insertion_sort(at(i), at(i + shortest_run), less);
  for (ptrdiff_t run = shortest_run; run < size; run *= 2) {
    for (ptrdiff_t i = 0; i + run < size; i += 2 * run)
      std::inplace_merge(at(i), at(i + run), at(i + 2 * run), less);
  }
}

template <ringlet_detail::Indexable Iterator, class Predicate>
constexpr Iterator stable_partition(Iterator first, Iterator last, Predicate wanted) {
  // The elements so far form a partitioned run for each set bit of their count, and two runs of
  // one length join as a carry does. So the predicate is called once for each element.
  uint32_t wanted_in[ringlet_detail::most_halvings];
  const ptrdiff_t size = last - first;
  ptrdiff_t kept = 0;
  for (ptrdiff_t i = 0; i < size; ++i) {
    ptrdiff_t begin = i;
    kept = wanted(first[i]) ? 1 : 0;
    int level = 0;
    for (; begin != 0 && ((i >> level & 1) != 0 || i + 1 == size); ++level) {
      if ((i >> level & 1) == 0) continue;
      const ptrdiff_t earlier = begin - (ptrdiff_t{1} << level);
      std::rotate(first + (earlier + wanted_in[level]), first + begin, first + (begin + kept));
      begin = earlier;
      kept += wanted_in[level];
    }
    if (i + 1 != size) wanted_in[level] = static_cast<uint32_t>(kept);
  }
  return first + kept;
}

}  // namespace std

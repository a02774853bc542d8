// The algorithms whose results the standard fixes, so that libcu++'s agree with the host's.
#pragma once
#include <ringlet_basics.h>

// libcu++ made this header public with CUDA 13.2.
#if __has_include(<cuda/std/algorithm>)
#include <cuda/std/algorithm>
#else
#include <cuda/std/__algorithm_>
#endif

namespace std {

using ::cuda::std::adjacent_find, ::cuda::std::all_of, ::cuda::std::any_of,
    ::cuda::std::binary_search, ::cuda::std::clamp, ::cuda::std::copy_backward,
    ::cuda::std::copy_if, ::cuda::std::copy_n, ::cuda::std::count, ::cuda::std::count_if,
    ::cuda::std::equal_range, ::cuda::std::find, ::cuda::std::find_end, ::cuda::std::find_first_of,
    ::cuda::std::find_if, ::cuda::std::find_if_not, ::cuda::std::for_each, ::cuda::std::for_each_n,
    ::cuda::std::generate, ::cuda::std::generate_n, ::cuda::std::includes, ::cuda::std::is_heap,
    ::cuda::std::is_heap_until, ::cuda::std::is_partitioned, ::cuda::std::is_permutation,
    ::cuda::std::is_sorted, ::cuda::std::is_sorted_until, ::cuda::std::lower_bound,
    ::cuda::std::max_element, ::cuda::std::merge, ::cuda::std::min_element, ::cuda::std::minmax,
    ::cuda::std::minmax_element, ::cuda::std::mismatch, ::cuda::std::move_backward,
    ::cuda::std::next_permutation, ::cuda::std::none_of, ::cuda::std::partition,
    ::cuda::std::partition_copy, ::cuda::std::partition_point, ::cuda::std::prev_permutation,
    ::cuda::std::remove, ::cuda::std::remove_copy, ::cuda::std::remove_copy_if,
    ::cuda::std::remove_if, ::cuda::std::replace, ::cuda::std::replace_copy,
    ::cuda::std::replace_copy_if, ::cuda::std::replace_if, ::cuda::std::reverse,
    ::cuda::std::reverse_copy, ::cuda::std::rotate, ::cuda::std::rotate_copy, ::cuda::std::search,
    ::cuda::std::search_n, ::cuda::std::set_difference, ::cuda::std::set_intersection,
    ::cuda::std::set_symmetric_difference, ::cuda::std::set_union, ::cuda::std::shift_left,
    ::cuda::std::shift_right, ::cuda::std::transform, ::cuda::std::unique, ::cuda::std::unique_copy,
    ::cuda::std::upper_bound;

// A using-declaration would also bring the other `move`, which may be ambiguous with NVRTC's own.
template <class Iterator, class Output>
requires ::cuda::std::copyable<Iterator>
constexpr Output move(Iterator first, Iterator last, Output output) {
  return ::cuda::std::move(first, last, output);
}

}  // namespace std

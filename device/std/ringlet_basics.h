// What libstdc++'s containers and views also bring in, so that much code uses it without including
// <algorithm> or <iterator>. Those two take far longer to compile.
#pragma once
#include <limits>
#include <utility>

#include <cuda/std/__algorithm/copy.h>
#include <cuda/std/__algorithm/equal.h>
#include <cuda/std/__algorithm/fill.h>
#include <cuda/std/__algorithm/fill_n.h>
#include <cuda/std/__algorithm/iter_swap.h>
#include <cuda/std/__algorithm/lexicographical_compare.h>
#include <cuda/std/__algorithm/max.h>
#include <cuda/std/__algorithm/min.h>
#include <cuda/std/__algorithm/swap_ranges.h>
#include <cuda/std/__iterator/access.h>
#include <cuda/std/__iterator/advance.h>
#include <cuda/std/__iterator/data.h>
#include <cuda/std/__iterator/distance.h>
#include <cuda/std/__iterator/empty.h>
#include <cuda/std/__iterator/iterator_traits.h>
#include <cuda/std/__iterator/next.h>
#include <cuda/std/__iterator/prev.h>
#include <cuda/std/__iterator/reverse_access.h>
#include <cuda/std/__iterator/reverse_iterator.h>
#include <cuda/std/__iterator/size.h>

namespace std {
using ::cuda::std::advance, ::cuda::std::begin, ::cuda::std::cbegin, ::cuda::std::cend,
    ::cuda::std::crbegin, ::cuda::std::crend, ::cuda::std::data, ::cuda::std::distance,
    ::cuda::std::empty, ::cuda::std::end, ::cuda::std::make_reverse_iterator, ::cuda::std::next,
    ::cuda::std::prev, ::cuda::std::rbegin, ::cuda::std::rend, ::cuda::std::reverse_iterator,
    ::cuda::std::size, ::cuda::std::ssize;
using ::cuda::std::bidirectional_iterator_tag, ::cuda::std::contiguous_iterator_tag,
    ::cuda::std::forward_iterator_tag, ::cuda::std::input_iterator_tag,
    ::cuda::std::iterator_traits, ::cuda::std::output_iterator_tag,
    ::cuda::std::random_access_iterator_tag;
using ::cuda::std::copy, ::cuda::std::equal, ::cuda::std::fill, ::cuda::std::fill_n,
    ::cuda::std::iter_swap, ::cuda::std::lexicographical_compare, ::cuda::std::max,
    ::cuda::std::min, ::cuda::std::swap_ranges;
}  // namespace std

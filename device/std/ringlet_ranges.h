// The common algorithms of `std::ranges`, on top of those of `std`. Each takes a range or two
// iterators of one type.
#pragma once
#include <ringlet_shuffle.h>
#include <ringlet_stable.h>

#include <cuda/std/__functional/identity.h>
#include <cuda/std/__functional/invoke.h>

namespace std::ringlet_detail {

using Identity = ::cuda::std::identity;

template <class Values>
concept Range = requires(Values& values) {
  std::end(values);
};

template <class Function, class Project>
constexpr auto projecting(Function& function, Project& project) {
  return [&](auto&&... values) -> decltype(auto) {
    return ::cuda::std::invoke(function, ::cuda::std::invoke(project, values)...);
  };
}

// Each struct below is one list of parameters. `Body` gets two iterators, and the rest with the
// projection applied. A projection has a parameter of its own so that `{}` may come before it.

template <class Body>
struct WithOrder {
  template <class Iterator, class Less = Ascending, class Project = Identity>
  requires(!Range<Iterator>) constexpr auto operator()(Iterator first, Iterator last,
                                                       Less less = {}, Project project = {}) const {
    const auto order = ringlet_detail::projecting(less, project);
    if constexpr (is_void_v<decltype(Body{}(first, last, order))>) {
      Body{}(first, last, order);
      return last;
    } else {
      return Body{}(first, last, order);
    }
  }
  template <Range Values, class Less = Ascending, class Project = Identity>
  constexpr auto operator()(Values&& values, Less less = {}, Project project = {}) const {
    return (*this)(std::begin(values), std::end(values), less, project);
  }
};

template <class Body>
struct WithFunction {
  template <class Iterator, class Function, class Project = Identity>
  requires(!Range<Iterator>) constexpr auto operator()(Iterator first, Iterator last,
                                                       Function function,
                                                       Project project = {}) const {
    return Body{}(first, last, ringlet_detail::projecting(function, project));
  }
  template <Range Values, class Function, class Project = Identity>
  constexpr auto operator()(Values&& values, Function function, Project project = {}) const {
    return (*this)(std::begin(values), std::end(values), function, project);
  }
};

template <class Body>
struct WithValue {
  template <class Iterator, class Value, class Project = Identity>
  requires(!Range<Iterator>) constexpr auto operator()(Iterator first, Iterator last,
                                                       const Value& value,
                                                       Project project = {}) const {
    return WithFunction<Body>{}(
        first, last, [&](const auto& each) { return each == value; }, project);
  }
  template <Range Values, class Value, class Project = Identity>
  constexpr auto operator()(Values&& values, const Value& value, Project project = {}) const {
    return (*this)(std::begin(values), std::end(values), value, project);
  }
};

/// `Body` gets two predicates: whether an element is below the value, and whether it is not above.
template <class Body>
struct WithValueAndOrder {
  template <class Iterator, class Value, class Less = Ascending, class Project = Identity>
  requires(!Range<Iterator>) constexpr auto operator()(Iterator first, Iterator last,
                                                       const Value& value, Less less = {},
                                                       Project project = {}) const {
    return Body{}(
        first, last, [&](auto& each) { return less(::cuda::std::invoke(project, each), value); },
        [&](auto& each) { return !less(value, ::cuda::std::invoke(project, each)); });
  }
  template <Range Values, class Value, class Less = Ascending, class Project = Identity>
  constexpr auto operator()(Values&& values, const Value& value, Less less = {},
                            Project project = {}) const {
    return (*this)(std::begin(values), std::end(values), value, less, project);
  }
};

/// For an algorithm that takes no projection, and gives the range's end.
template <class Body>
struct WithAnything {
  template <class Iterator, class... Rest>
  requires(!Range<Iterator>) constexpr auto operator()(Iterator first, Iterator last,
                                                       Rest&&... rest) const {
    Body{}(first, last, rest...);
    return last;
  }
  template <Range Values, class... Rest>
  constexpr auto operator()(Values&& values, Rest&&... rest) const {
    return (*this)(std::begin(values), std::end(values), rest...);
  }
};

struct LowerBound {
  constexpr auto operator()(auto first, auto last, auto below, auto) const {
    return std::partition_point(first, last, below);
  }
};

struct UpperBound {
  constexpr auto operator()(auto first, auto last, auto, auto not_above) const {
    return std::partition_point(first, last, not_above);
  }
};

struct BinarySearch {
  constexpr bool operator()(auto first, auto last, auto below, auto not_above) const {
    first = std::partition_point(first, last, below);
    return first != last && not_above(*first);
  }
};

}  // namespace std::ringlet_detail

#define RINGLET_DETAIL_ALGORITHM(Parameters, name, body)                                     \
  namespace ringlet_detail {                                                                 \
  struct name##_body {                                                                       \
    constexpr auto operator()(auto&&... arguments) const { return std::body(arguments...); } \
  };                                                                                         \
  }                                                                                          \
  namespace ranges {                                                                         \
  inline constexpr ringlet_detail::Parameters<ringlet_detail::name##_body> name;             \
  }

namespace std {

RINGLET_DETAIL_ALGORITHM(WithOrder, is_heap, is_heap)
RINGLET_DETAIL_ALGORITHM(WithOrder, is_sorted, is_sorted)
RINGLET_DETAIL_ALGORITHM(WithOrder, make_heap, make_heap)
RINGLET_DETAIL_ALGORITHM(WithOrder, max_element, max_element)
RINGLET_DETAIL_ALGORITHM(WithOrder, min_element, min_element)
RINGLET_DETAIL_ALGORITHM(WithOrder, pop_heap, pop_heap)
RINGLET_DETAIL_ALGORITHM(WithOrder, push_heap, push_heap)
RINGLET_DETAIL_ALGORITHM(WithOrder, sort, sort)
RINGLET_DETAIL_ALGORITHM(WithOrder, sort_heap, sort_heap)
RINGLET_DETAIL_ALGORITHM(WithOrder, stable_sort, stable_sort)
RINGLET_DETAIL_ALGORITHM(WithFunction, all_of, all_of)
RINGLET_DETAIL_ALGORITHM(WithFunction, any_of, any_of)
RINGLET_DETAIL_ALGORITHM(WithFunction, count_if, count_if)
RINGLET_DETAIL_ALGORITHM(WithFunction, find_if, find_if)
RINGLET_DETAIL_ALGORITHM(WithFunction, find_if_not, find_if_not)
RINGLET_DETAIL_ALGORITHM(WithFunction, none_of, none_of)
RINGLET_DETAIL_ALGORITHM(WithValue, count, count_if)
RINGLET_DETAIL_ALGORITHM(WithValue, find, find_if)
RINGLET_DETAIL_ALGORITHM(WithAnything, fill, fill)
RINGLET_DETAIL_ALGORITHM(WithAnything, generate, generate)
RINGLET_DETAIL_ALGORITHM(WithAnything, reverse, reverse)
RINGLET_DETAIL_ALGORITHM(WithAnything, shuffle, shuffle)

}  // namespace std

#undef RINGLET_DETAIL_ALGORITHM

namespace std::ranges {

using less = ::cuda::std::less<>;
using greater = ::cuda::std::greater<>;

inline constexpr ringlet_detail::WithValueAndOrder<ringlet_detail::BinarySearch> binary_search;
inline constexpr ringlet_detail::WithValueAndOrder<ringlet_detail::LowerBound> lower_bound;
inline constexpr ringlet_detail::WithValueAndOrder<ringlet_detail::UpperBound> upper_bound;

template <class Iterator, class Output>
struct in_out_result {
  Iterator in;
  Output out;
};

template <class Iterator, class Function>
struct in_fun_result {
  Iterator in;
  Function fun;
};

template <ringlet_detail::Range Values, class Output>
constexpr auto copy(Values&& values, Output output) {
  return in_out_result<decltype(std::end(values)), Output>{
      std::end(values), std::copy(std::begin(values), std::end(values), output)};
}

template <ringlet_detail::Range Values, class Output, class Function,
          class Project = ringlet_detail::Identity>
constexpr auto transform(Values&& values, Output output, Function function, Project project = {}) {
  return in_out_result<decltype(std::end(values)), Output>{
      std::end(values), std::transform(std::begin(values), std::end(values), output,
                                       ringlet_detail::projecting(function, project))};
}

template <ringlet_detail::Range Values, class Function, class Project = ringlet_detail::Identity>
constexpr auto for_each(Values&& values, Function function, Project project = {}) {
  for (auto&& value : values) ringlet_detail::projecting(function, project)(value);
  return in_fun_result<decltype(std::end(values)), Function>{std::end(values), function};
}

template <ringlet_detail::Range Values, ringlet_detail::Range Others>
constexpr bool equal(Values&& values, Others&& others) {
  return std::equal(std::begin(values), std::end(values), std::begin(others), std::end(others));
}

template <ringlet_detail::Range Values, class Less = less, class Project = ringlet_detail::Identity>
constexpr auto min(Values&& values, Less order = {}, Project project = {}) {
  return *min_element(values, order, project);
}

template <ringlet_detail::Range Values, class Less = less, class Project = ringlet_detail::Identity>
constexpr auto max(Values&& values, Less order = {}, Project project = {}) {
  return *max_element(values, order, project);
}

}  // namespace std::ranges

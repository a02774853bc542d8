// <algorithm> and <numeric>, above all where the standard leaves the result open.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <iterator>
#include <numeric>
#include <random>
#include <ringlet/actor.hpp>
#include <span>

#include "findings.hpp"

namespace library {

using Numbers = std::array<int, 100>;

/// Makes many numbers equivalent, so that their order shows which method sorted them.
struct ByTens {
  bool operator()(int a, int b) const { return a / 10 < b / 10; }
};

inline void use_orderings(Findings& found, const Numbers& given) {
  const auto odd = [](int x) { return x % 2 != 0; };
  Numbers numbers{};
  int* const first = numbers.data();
  int* const last = first + numbers.size();
  const auto on_a_copy = [&](int line, auto rearrange) {
    numbers = given;
    rearrange();
    found.each(line, numbers);
  };
  std::minstd_rand engine{static_cast<unsigned>(given[0])};

  on_a_copy(__LINE__, [&] { std::sort(first, last, ByTens{}); });
  on_a_copy(__LINE__, [&] { std::sort(numbers.rbegin(), numbers.rend()); });
  on_a_copy(__LINE__, [&] { std::stable_sort(first, last, ByTens{}); });
  on_a_copy(__LINE__, [&] { std::nth_element(first, first + 40, last, ByTens{}); });
  on_a_copy(__LINE__, [&] { std::partial_sort(first, first + 30, last, ByTens{}); });
  on_a_copy(__LINE__, [&] {
    std::partial_sort_copy(given.begin(), given.end(), first, first + 9, ByTens{});
  });
  on_a_copy(__LINE__, [&] {
    std::make_heap(first, last - 1, ByTens{});
    std::push_heap(first, last, ByTens{});
    std::pop_heap(first, last, ByTens{});
  });
  on_a_copy(__LINE__, [&] { found.exact(__LINE__, std::partition(first, last, odd) - first); });
  on_a_copy(__LINE__,
            [&] { found.exact(__LINE__, std::stable_partition(first, last, odd) - first); });
  on_a_copy(__LINE__, [&] { std::shuffle(first, last, engine); });
  on_a_copy(__LINE__, [&] { std::sample(given.begin(), given.end(), first, 7, engine); });
  on_a_copy(__LINE__, [&] { std::next_permutation(first, last); });
  on_a_copy(__LINE__, [&] { std::replace_if(first, last, odd, 3); });
  on_a_copy(__LINE__, [&] { std::move(first + 3, last, first); });
}

inline void use_ranges(Findings& found, const Numbers& given) {
  struct Bid {
    int price;
    int id;
  };
  std::array<Bid, 20> bids{};
  std::ranges::transform(std::span{given}.first(20), bids.begin(), [](int x) {
    return Bid{x / 10, x};
  });
  found.exact(__LINE__, std::ranges::max_element(bids, {}, &Bid::price)->id,
              std::ranges::min(given));
  std::ranges::sort(bids, std::ranges::greater{}, &Bid::price);
  std::ranges::reverse(bids);
  found.exact(__LINE__, bids[4].id, std::ranges::is_sorted(bids, {}, &Bid::price),
              std::ranges::lower_bound(bids, 9, {}, &Bid::price) - bids.begin(),
              std::ranges::upper_bound(bids, 9, {}, &Bid::price) - bids.begin(),
              std::ranges::binary_search(bids, 9, {}, &Bid::price));
  found.exact(__LINE__, std::ranges::find(bids, given[3], &Bid::id) - bids.begin(),
              std::ranges::count(given, given[3]),
              std::ranges::any_of(given, [](int x) { return x > 150; }),
              std::ranges::equal(given, given));
}

inline void use_numeric(Findings& found, const Numbers& given) {
  const auto inverse = [](int x) { return 1.0F / static_cast<float>(x + 1); };
  std::array<float, 23> reals{};
  std::transform(given.begin(), given.begin() + 23, reals.begin(), inverse);
  found.exact(__LINE__, std::accumulate(reals.begin(), reals.end(), 0.0F),
              std::inner_product(reals.begin(), reals.end(), reals.begin(), 0.0F));
  found.exact(__LINE__, std::reduce(reals.begin(), reals.end()),
              std::transform_reduce(reals.begin(), reals.end(), reals.rbegin(), 0.0F),
              std::transform_reduce(given.begin(), given.end(), 0.0F, std::plus{}, inverse));
  found.exact(__LINE__, std::gcd(given[1], 360), std::lcm(given[2], 12),
              std::midpoint(given[3], given[4]));
  std::array<int, 8> sums{};
  std::iota(sums.begin(), sums.end(), given[5]);
  std::partial_sum(sums.begin(), sums.end(), sums.begin());
  std::exclusive_scan(given.begin(), given.begin() + 4, std::next(sums.begin()), 2);
  std::adjacent_difference(sums.begin(), sums.end(), sums.begin());
  found.each(__LINE__, sums);
}

struct Sorter {
  Findings found;

  const Findings& on(const Numbers& given) {
    found.size = 0;
    use_orderings(found, given);
    use_ranges(found, given);
    use_numeric(found, given);
    return found;
  }
};
RINGLET_ACTOR(Sorter, Numbers);

}  // namespace library

// `shuffle` and `sample`, which make the same choices as libstdc++'s from the same engine.
#pragma once
#include <ringlet_draws.h>
#include <ringlet_heap.h>

namespace std {
namespace ringlet_detail {

/// Whether one number from the engine is enough for two positions, as its quotient and remainder.
template <class Engine>
constexpr bool draws_in_pairs(const Engine&, uint64_t size) {
  return size != 0 && span_of<Engine> / size >= size;
}

}  // namespace ringlet_detail

template <ringlet_detail::Indexable Iterator, class Engine>
constexpr void shuffle(Iterator first, Iterator last, Engine&& engine) {
  const uint64_t size = last - first;
  const bool in_pairs = ringlet_detail::draws_in_pairs(engine, size);
  for (uint64_t i = 1; i < size; ++i) {
    const bool two = in_pairs && (size - i) % 2 == 0;
    uint64_t other = ringlet_detail::draw_up_to(engine, two ? (i + 1) * (i + 2) - 1 : i);
    if (two) {
      std::iter_swap(first + i, first + other / (i + 2));
      other %= i + 2;
      ++i;
    }
    std::iter_swap(first + i, first + other);
  }
}

/// Selection sampling, which keeps the elements' order.
template <class Iterator, class Output, integral Count, class Engine>
constexpr Output sample(Iterator first, Iterator last, Output output, Count count,
                        Engine&& engine) {
  uint64_t left = std::distance(first, last);
  uint64_t wanted = std::min<uint64_t>(count, left);
  const bool in_pairs = ringlet_detail::draws_in_pairs(engine, left);
  const auto consider = [&](uint64_t drawn) {
    if (drawn < wanted) {
      *output++ = *first;
      --wanted;
    }
    ++first;
    --left;
  };
  while (wanted != 0) {
    const bool two = in_pairs && left >= 2;
    const uint64_t second_choices = two ? left - 1 : 1;
    const uint64_t drawn = ringlet_detail::draw_up_to(engine, left * second_choices - 1);
    consider(drawn / second_choices);
    if (two) consider(drawn % second_choices);
  }
  return output;
}

}  // namespace std

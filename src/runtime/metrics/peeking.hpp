// Typed copies of node memory that workers may be changing.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "backend/backend.hpp"

namespace ringlet::detail {

/// Copies `count` values. Every word of a T must be one that `WordSource::peek` may read.
template <class T>
std::vector<T> peek_all(WordSource& source, const T* from, std::size_t count) {
  std::vector<T> values(count);
  const std::vector<u64> words =
      source.peek({reinterpret_cast<const u64*>(from), count * sizeof(T) / sizeof(u64), 1});
  std::ranges::copy(std::as_bytes(std::span{words}),
                    std::as_writable_bytes(std::span{values}).begin());
  return values;
}

/// Copies one field of `count` consecutive Ts: the word at `first`, and the same word of each next.
template <class T, class Field>
std::vector<u64> peek_each(WordSource& source, const Field* first, std::size_t count) {
  return source.peek({reinterpret_cast<const u64*>(first), count, sizeof(T) / sizeof(u64)});
}

}  // namespace ringlet::detail

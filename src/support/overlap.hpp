#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace ringlet::detail {

/// Whether two ranges of memory share a byte.
inline bool overlap(std::span<const std::byte> a, std::span<const std::byte> b) {
  constexpr std::less<> before;
  return !a.empty() && !b.empty() && before(a.data(), b.data() + b.size()) &&
         before(b.data(), a.data() + a.size());
}

}  // namespace ringlet::detail

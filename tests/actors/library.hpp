// Uses all of the standard library that the manual promises to handlers.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <chrono>
#include <climits>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <numbers>
#include <optional>
#include <ringlet/actor.hpp>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

namespace test {

static_assert(std::is_same_v<std::int64_t, long>);
static_assert(std::is_same_v<int64_t, long>);
static_assert(std::is_same_v<std::uint64_t, std::size_t> && std::same_as<std::uintptr_t, uint64_t>);
static_assert(std::numeric_limits<std::int64_t>::max() == INT64_MAX);
static_assert(std::numeric_limits<unsigned char>::digits == CHAR_BIT);
static_assert(std::numeric_limits<double>::epsilon() == 0x1p-52);

using Numbers = std::array<int, 12>;
using Integers = std::array<std::int64_t, 48>;
using Reals = std::array<double, 40>;

inline Integers use_algorithms(Numbers in) {
  Integers out{};
  std::int64_t* next = out.data();
  const auto even = [](int x) { return x % 2 == 0; };
  const auto digest = [&](std::span<const int> values) {
    for (const int value : values) *next = *next * 3 + value;
    ++next;
  };
  int* const first = in.data();
  int* const last = first + in.size();
  Numbers other{};

  *next++ = std::min(in[0], in[1]) + std::max(in[2], in[3]) + std::clamp(in[4], 2, 5);
  *next++ = std::minmax(in[0], in[1]).second + *std::minmax_element(first, last).first;
  *next++ = *std::min_element(first, last) + *std::max_element(first, last);
  *next++ = std::all_of(first, last, even) + 2 * std::any_of(first, last, even) +
            4 * std::none_of(first, last, even);
  *next++ = std::count(first, last, 5) + std::count_if(first, last, even);
  *next++ = (std::find(first, last, 9) - first) + (std::find_if(first, last, even) - first);
  std::copy(first, last, other.begin());
  *next++ = std::equal(first, last, other.begin());
  std::reverse(first, last);
  digest(in);
  std::rotate(first, first + 5, last);
  digest(in);
  std::transform(first, last, other.begin(), [](int x) { return x * x; });
  std::for_each(first, last, [](int& x) { ++x; });
  std::fill(other.begin(), other.begin() + 2, 4);
  std::fill_n(other.begin() + 3, 2, 6);
  std::copy_n(first, 2, other.begin() + 6);
  digest(other);
  digest({other.data(), std::copy_if(first, last, other.data(), even)});
  digest({other.data(), std::remove_if(other.data(), other.data() + other.size(), even)});
  std::make_heap(first, last - 1);
  std::push_heap(first, last);
  std::pop_heap(first, last);
  *next++ = in.back();
  std::partial_sort(first, first + 3, last);
  digest(std::span{in}.first(3));
  std::sort(first, last, [](int a, int b) { return a > b; });
  digest(in);
  std::sort(first, last);
  *next++ = std::is_sorted(first, last) + std::binary_search(first, last, 6);
  *next++ = std::upper_bound(first, last, 6) - std::lower_bound(first, last, 4);
  digest({first, std::unique(first, last)});

  const auto bits = static_cast<std::uint32_t>(in[3]) * 40;
  *next++ = std::popcount(bits) + std::countl_zero(bits) + std::countr_zero(bits);
  *next++ = std::bit_ceil(bits) + std::rotl(bits, 7) + std::has_single_bit(bits);
  *next++ = std::bit_cast<std::int64_t>(static_cast<double>(bits));
  std::swap(in[0], in[1]);
  const std::pair<int, int> pair{std::exchange(in[0], 1), std::abs(-in[1])};
  std::memcpy(other.data(), in.data(), sizeof in);
  *next++ = pair.first + pair.second + other[0];
  assert(next <= out.data() + out.size());
  return out;
}

inline Reals use_maths(double x) {
  const auto narrow = static_cast<float>(x);
  double whole = 0;
  return {std::sqrt(x),
          std::cbrt(x),
          std::exp(x),
          std::exp2(x),
          std::expm1(x),
          std::log(x),
          std::log2(x),
          std::log10(x),
          std::log1p(x),
          std::pow(x, 2.5),
          std::pow(x, 3),
          std::sin(x),
          std::cos(x),
          std::tan(x),
          std::asin(x),
          std::acos(x),
          std::atan2(x, 2.0),
          std::tanh(x),
          std::erf(x),
          std::erfc(x),
          std::tgamma(x),
          std::lgamma(x),
          std::floor(x),
          std::ceil(x),
          std::round(x),
          std::trunc(x),
          std::fmod(7.0, x),
          std::fma(x, x, x),
          std::hypot(x, 2.0),
          std::fabs(-x),
          std::abs(-x),
          std::fmin(x, 0.5),
          std::copysign(x, -1.0),
          std::ldexp(x, 3),
          std::modf(x, &whole),
          std::remainder(7.0, x),
          std::floor(narrow),
          std::lerp(1.0, 3.0, x),
          std::isnan(x) || std::isinf(x) ? 1.0 : 0.0,
          std::numbers::pi * x};
}

using Phrase = ringlet::Text<15>;
using Readings = std::array<std::size_t, 18>;

inline Readings use_text_and_time(std::string_view text) {
  using namespace std::chrono_literals;
  const auto bit = [](bool holds) { return std::size_t{holds}; };
  std::string_view inner = text;
  inner.remove_prefix(1);
  inner.remove_suffix(2);
  const std::optional<std::size_t> length{inner.length()};
  const auto time = std::chrono::duration_cast<std::chrono::microseconds>(1s + 2ms * text.size());
  return {length.value_or(0),
          text.find("na"),
          text.find('a', 2),
          text.find("nab"),
          text.find("", text.size()),
          text.substr(4).size(),
          bit(inner == text.substr(1, inner.size())),
          bit(text.starts_with("ban") && text.starts_with('b') && !text.starts_with("bananas")),
          bit(text.ends_with("nana") && text.ends_with('a') && !text.ends_with("a banana")),
          bit(text < "bananas"),
          bit(text < "\xC3"),
          bit(text > inner),
          bit(text <= "ban"),
          bit(text >= text.substr(0)),
          bit(text != inner),
          bit(text.front() == text[0] && text.back() == *(text.end() - 1)),
          static_cast<std::size_t>(std::count(text.begin(), text.end(), 'a')),
          static_cast<std::size_t>(time.count())};
}

struct Librarian {
  static Integers on(const Numbers& numbers) { return use_algorithms(numbers); }
  static Reals on(double x) { return use_maths(x); }
  static Readings on(const Phrase& word) { return use_text_and_time(word); }
};
RINGLET_ACTOR(Librarian, Numbers, double, Phrase);

}  // namespace test

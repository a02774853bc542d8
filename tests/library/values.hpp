// The standard library's value types, kept in a state, and what compares and calls them.
#pragma once

#include <array>
#include <bitset>
#include <chrono>
#include <cmath>
#include <compare>
#include <complex>
#include <functional>
#include <optional>
#include <ringlet/actor.hpp>
#include <tuple>
#include <utility>
#include <variant>

#include "findings.hpp"

namespace library {

struct Version {
  int major;
  std::array<float, 2> minor;
  std::optional<char> tag;
  std::chrono::seconds age;

  auto operator<=>(const Version&) const = default;
};

}  // namespace library

template <>
struct std::hash<library::Version> {
  std::size_t operator()(const library::Version& version) const {
    return std::hash<int>{}(version.major) ^ std::hash<float>{}(version.minor[0]);
  }
};

namespace library {

struct Keeper {
  // Each `char` would move if the type after it had another alignment.
  char first = 1;
  std::bitset<5> few{"10110"};
  char second = 2;
  std::complex<float> narrow{1.5F, -2};
  std::complex<double> wide{0.3, 0.7};
  std::bitset<130> many{0x8000'0000'0000'0003};
  std::variant<std::monostate, int, double> choice = 2.5;
  std::variant<char, bool> tiny = 'x';
  std::optional<std::bitset<3>> flags;

  Findings found;

  const Findings& on(int n) {
    found.size = 0;
    use_bitset(static_cast<std::size_t>(n));
    use_complex(n);
    use_variant(n);
    use_comparisons(n);
    use_tuple_and_functional(n);
    return found;
  }

 private:
  void use_bitset(std::size_t n) {
    few.flip(n % 5)[0] = few[1];
    many = (many << 65 | many >> n) ^ std::bitset<130>{n};
    many.set(129 - n).reset(1);
    found.exact(__LINE__, first, second, few.to_ulong(), (~few).count(), few.all(), few.any());
    found.exact(__LINE__, many.count(), many.test(128), (many >> 70).to_ullong(),
                (many << 130).none(), many == ~many);
  }

  void use_complex(int n) {
    using namespace std::complex_literals;
    const double x = n;
    narrow = narrow * narrow / std::complex<float>{3, static_cast<float>(n)} + 1.0F;
    wide = (2.0 - std::conj(wide)) / (x + 4.5i) * wide;
    wide += narrow;
    found.exact(__LINE__, narrow.real(), narrow.imag(), std::real(wide), std::imag(wide),
                std::norm(wide), wide == x);
    const std::complex<double> mixed = std::exp(wide / x) + std::sqrt(wide) + std::log(wide) +
                                       std::pow(wide, 3) + std::pow(wide, 0.4) + std::polar(2.0, x);
    found.near(__LINE__, std::abs(narrow), std::arg(wide), mixed.real(), mixed.imag());
  }

  void use_variant(int n) {
    const auto size = [](auto held) { return sizeof held; };
    found.exact(__LINE__, choice.index(), std::visit(size, choice),
                std::holds_alternative<char>(tiny));
    if (const double* real = std::get_if<double>(&choice)) {
      choice = static_cast<int>(*real) + n;
    } else {
      choice.emplace<double>(std::get<int>(choice) / 4.0);
    }
    tiny = n % 2 == 0;
    found.exact(__LINE__, flags.value_or(1).count());
    flags.emplace(static_cast<unsigned>(n));
  }

  void use_comparisons(int n) {
    const Version older{1, {2, 3}, 'a', std::chrono::seconds{4}};
    const Version newer{1, {2, 3}, 'a', std::chrono::seconds{n}};
    found.exact(__LINE__, std::is_lt(older <=> newer), older < newer, older >= newer,
                older == newer, std::hash<Version>{}(newer));
    found.exact(__LINE__, std::is_lteq(std::pair{1, n} <=> std::pair{1, 4}));
    found.exact(
        __LINE__, std::is_gt(std::tuple{1, 2.0, n} <=> std::tuple{1, 2.0, 4}),
        std::is_eq(choice <=> decltype(choice){n}),
        (std::pair{n, 1.0} <=> std::pair{n, std::nan("")}) == std::partial_ordering::unordered,
        std::is_gteq(std::compare_three_way{}(n, 4)));
  }

  void use_tuple_and_functional(int n) {
    const auto [whole, real, letter] = std::tuple_cat(std::make_tuple(n, 0.5), std::tuple{'c'});
    int kept = 0;
    std::tie(kept, std::ignore) = std::pair{n + 1, 0};
    static_assert(std::tuple_size_v<std::tuple<int, int>> == 2);
    found.exact(__LINE__, whole, real, letter, std::apply(std::multiplies{}, std::tuple{kept, 3}));
    std::ref(kept).get() += 2;
    found.exact(__LINE__, std::bind_front(std::minus{}, kept)(2), std::not_fn(std::less{})(n, 4),
                std::invoke(&Keeper::second, *this), std::hash<double>{}(n), std::hash<long>{}(-n));
  }
};
RINGLET_ACTOR(Keeper, int);

}  // namespace library

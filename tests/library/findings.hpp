// What a handler computed, for comparison with the same function on the host.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace library {

/// Each value comes with the line that found it, so that a difference names its place.
struct Findings {
  struct Finding {
    std::uint64_t bits;
    float tolerance;  ///< If it is not zero, `bits` is a double.
    std::int32_t line;
  };

  std::array<Finding, 200> all{};
  std::size_t size = 0;

  /// Adds one finding for all the values, which must be the same on the host to the last bit.
  template <class... Values>
  void exact(int line, Values... values) {
    std::uint64_t digest = 0;
    ((digest = mixed(digest, bits_of(values))), ...);
    all[size++] = {digest, 0, line};
  }

  /// Inlined and unrolled for each array, this would take most of the compile time.
  template <class Values>
  __attribute__((noinline)) void each(int line, const Values& values) {
    std::uint64_t digest = 0;
    for (const auto& value : values) digest = mixed(digest, bits_of(value));
    all[size++] = {digest, 0, line};
  }

  /// Adds values that come from the mathematical functions, whose last bits may differ.
  template <class... Reals>
  void near(int line, Reals... values) {
    ((all[size++] = {bits_of(values), sizeof(Reals) == sizeof(float) ? 1e-4F : 1e-11F, line}), ...);
  }

 private:
  static std::uint64_t mixed(std::uint64_t digest, std::uint64_t bits) {
    return std::rotl(digest * 1'000'003 + 1, 23) + bits;
  }

  template <class Value>
  static std::uint64_t bits_of(Value value) {
    if constexpr (std::is_floating_point_v<Value>) {
      return std::bit_cast<std::uint64_t>(static_cast<double>(value));
    } else {
      return static_cast<std::uint64_t>(value);
    }
  }
};

}  // namespace library

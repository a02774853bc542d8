// A kernel's arguments, with what is needed to check them against its parameters.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

namespace ringlet::detail {

/// What a parameter or an argument is known to be, beyond its size. A pointer is integral.
enum class ParameterKind : char { unknown = '?', floating = 'f', integral = 'i' };

struct ParameterType {
  std::size_t size;
  ParameterKind kind;
};

template <class T>
constexpr ParameterType parameter_type() {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_array_v<T>,
                "a kernel's argument is trivially copyable and no array: pass a device pointer");
  return {sizeof(T), std::is_floating_point_v<T>                     ? ParameterKind::floating
                     : std::is_integral_v<T> || std::is_pointer_v<T> ? ParameterKind::integral
                                                                     : ParameterKind::unknown};
}

/// An untyped view of one launch's arguments.
struct ArgumentList {
  std::span<const ParameterType> types;
  /// A pointer to each argument, and one spare entry that the launcher may use for a timestamp.
  std::span<const std::byte*> values;
};

/// Holds pointers to a launch's arguments, and so must not outlive the call that was given them.
template <class... Types>
class Arguments {
 public:
  explicit Arguments(const Types&... values)
      : values_{reinterpret_cast<const std::byte*>(std::addressof(values))..., nullptr} {}

  ArgumentList list() { return {types, values_}; }

 private:
  static constexpr std::array<ParameterType, sizeof...(Types)> types{parameter_type<Types>()...};

  std::array<const std::byte*, sizeof...(Types) + 1> values_;
};

}  // namespace ringlet::detail

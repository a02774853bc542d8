// `std::hash`, with libstdc++'s values: a table in a state may be filled on one backend and read on
// the other.
#pragma once
#include <type_traits>

namespace std {
namespace ringlet_detail {

/// MurmurHash64A.
inline size_t hash_bytes(const void* data, size_t size) {
  constexpr uint64_t factor = 0xC6A4A7935BD1E995;
  const auto* bytes = static_cast<const unsigned char*>(data);
  const auto fold = [](uint64_t x) { return x ^ x >> 47; };
  uint64_t state = 0xC70F6907 ^ size * factor;
  for (size_t at = 0; at < size; at += 8) {
    uint64_t word = 0;
    for (size_t i = 0; i < 8 && at + i < size; ++i) word |= uint64_t{bytes[at + i]} << 8 * i;
    if (size - at >= 8) word = fold(word * factor) * factor;
    state = (state ^ word) * factor;
  }
  return fold(fold(state) * factor);
}

}  // namespace ringlet_detail

template <class Value>
struct hash {
  size_t operator()(Value value) const requires is_integral_v<Value> || is_enum_v<Value> {
    return static_cast<size_t>(value);
  }
  size_t operator()(Value value) const requires is_floating_point_v<Value> {
    return value == 0 ? 0 : ringlet_detail::hash_bytes(&value, sizeof value);
  }
};

}  // namespace std

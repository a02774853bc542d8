// Encodes a string literal as a type, so that it can be read back from debug information. The bytes
// become integer template arguments, which all compilers name alike.
#pragma once

#include <cstddef>
#include <utility>

namespace ringlet::detail {

template <std::size_t Size>
struct Literal {
  constexpr Literal(const char (&text)[Size]) {
    for (std::size_t i = 0; i < Size; ++i) bytes[i] = static_cast<unsigned char>(text[i]);
  }

  unsigned char bytes[Size] = {};
};

template <int... Bytes>
struct Spelled {};

template <Literal Text, std::size_t... I>
Spelled<Text.bytes[I]...> spell(std::index_sequence<I...> places);

template <Literal Text>
using SpellingOf = decltype(spell<Text>(std::make_index_sequence<sizeof Text.bytes - 1>{}));

}  // namespace ringlet::detail

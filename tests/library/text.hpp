// <string_view>, <cstring>, <cctype> and the parsing of <cstdlib>.
#pragma once

#include <array>
#include <cctype>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <ringlet/actor.hpp>
#include <string_view>

#include "findings.hpp"

namespace library {

/// Null-terminated, and at least six characters long.
using Line = std::array<char, 32>;

constexpr int sign_of(int order) { return order < 0 ? -1 : order > 0 ? 1 : 0; }

inline void use_string_view(Findings& found, std::string_view text) {
  using namespace std::literals;
  for (const std::string_view part : {"an"sv, "1 b"sv, ""sv}) {
    for (const std::size_t from :
         {std::size_t{0}, std::size_t{3}, text.size(), std::string_view::npos}) {
      found.exact(__LINE__, text.find(part, from), text.rfind(part, from),
                  text.find_first_of(part, from), text.find_last_of(part, from),
                  text.find_first_not_of(part, from), text.find_last_not_of(part, from));
    }
  }
  std::array<char, 4> copied{};
  found.exact(__LINE__, text.rfind('a'), text.find("nab", 0, 2), text.at(1), *text.rbegin(),
              text.copy(copied.data(), 3, 2));
  found.each(__LINE__, copied);
  found.exact(__LINE__, sign_of(text.compare("banana")), sign_of(text.compare(1, 2, "an")),
              std::is_lt(text <=> "\xC3"sv), "banana split" == text,
              std::string_view(text.begin() + 1, text.end()).size(),
              std::hash<std::string_view>{}(text));
  found.each(__LINE__, u"größe"sv);
  found.each(__LINE__, "größe"sv);
}

inline void use_cstring(Findings& found, const char* text) {
  const auto place = [&](const void* at) {
    return at != nullptr ? static_cast<const char*>(at) - text : -1;
  };
  found.exact(__LINE__, std::strlen(text), sign_of(std::strcmp(text, "banana")),
              sign_of(std::strncmp(text, "band", 3)), sign_of(std::memcmp(text, "b\xC3", 2)));
  found.exact(__LINE__, place(std::strchr(text, 'a')), place(std::strrchr(text, 'a')),
              place(std::strstr(text, "na")), place(std::strpbrk(text, "xs")),
              place(std::memchr(text, 'n', 5)), std::strspn(text, "abn"), std::strcspn(text, "1n"));
  std::array<char, 80> room{};
  std::memset(room.data(), '.', 70);
  std::strncpy(room.data(), text, 40);
  std::strcat(room.data(), "+");
  std::strncat(room.data(), text, 4);
  std::memmove(room.data() + 2, room.data(), 9);
  std::memmove(room.data() + 4, room.data() + 5, 9);
  *std::strchr(room.data(), 0) = '!';
  found.each(__LINE__, room);
}

inline void use_parsing(Findings& found, const char* text) {
  for (const int base : {0, 10, 16, 36}) {
    char* end = nullptr;
    const long number = std::strtol(text, &end, base);
    found.exact(__LINE__, number, end - text, std::strtoull(text, nullptr, base));
  }
  const int c = static_cast<unsigned char>(text[1]);
  found.exact(__LINE__, std::isalpha(c) != 0, std::isdigit(c) != 0, std::ispunct(c) != 0,
              std::toupper(c), std::div(-c, 7).quot, std::div(-c, 7).rem, std::labs(-c));
}

struct Reader {
  Findings found;

  const Findings& on(const Line& line) {
    found.size = 0;
    use_string_view(found, line.data());
    use_cstring(found, line.data());
    use_parsing(found, line.data());
    return found;
  }
};
RINGLET_ACTOR(Reader, Line);

}  // namespace library

#include "toolkit/compiler/ascii_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdint>
#include <optional>
#include <utility>

#include "support/identifier.hpp"

namespace ringlet::detail {
namespace {

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

/// The length of the text up to and including the first `end` at or after `from`, or of all of it.
std::size_t length_through(std::string_view text, std::string_view end, std::size_t from) {
  const std::size_t at = text.find(end, from);
  return at == std::string_view::npos ? text.size() : at + end.size();
}

/// The length of a name or a number. A number may have digit separators.
std::size_t word_length(std::string_view text) {
  const bool is_number = text[0] >= '0' && text[0] <= '9';
  const auto inside = [&](char c) { return is_identifier_byte(c) || (is_number && c == '\''); };
  return static_cast<std::size_t>(std::ranges::find_if_not(text, inside) - text.begin());
}

/// The length of a literal, from its opening quote. A stray quote reaches to the end of its line.
std::size_t literal_length(std::string_view text, bool raw) {
  if (raw) return length_through(text, fmt::format("){}\"", text.substr(1, text.find('(') - 1)), 1);
  std::size_t at = 1;
  while (at < text.size() && text[at] != text[0] && text[at] != '\n')
    at += text[at] == '\\' ? 2U : 1U;
  return std::min(at + 1, text.size());
}

std::string with_bytes_escaped(std::string_view name, char escape) {
  std::string escaped;
  for (const char c : name) {
    escaped += is_ascii(c) ? std::string(1, c)
                           : fmt::format("{}u{:04x}", escape, static_cast<unsigned char>(c));
  }
  return escaped;
}

std::string with_characters_escaped(std::string_view literal) {
  std::string escaped;
  for (std::size_t at = 0; at < literal.size();) {
    const auto lead = static_cast<unsigned char>(literal[at]);
    const auto length = static_cast<std::size_t>(std::countl_one(lead));
    if (length < 2 || at + length > literal.size()) {
      escaped += literal[at++];
      continue;
    }
    std::uint32_t code = lead & (0x7FU >> length);
    for (const char next : literal.substr(at + 1, length - 1))
      code = code << 6 | (static_cast<unsigned char>(next) & 0x3FU);
    escaped += fmt::format("\\U{:08x}", code);
    at += length;
  }
  return escaped;
}

/// The byte that an escape at the start of the text stands for.
std::optional<char> escaped_byte(std::string_view text) {
  if (text.size() < 6 || !(text.starts_with("_u00") || text.starts_with("\\u00")))
    return std::nullopt;
  unsigned value = 0;
  std::from_chars(text.data() + 4, text.data() + 6, value, 16);
  return value >= 0x80 ? std::optional{static_cast<char>(value)} : std::nullopt;
}

}  // namespace

std::string with_names_escaped(std::string_view source) {
  if (std::ranges::all_of(source, is_ascii)) return std::string{source};
  std::string escaped;
  std::string aliases;
  bool in_fields = false;
  for (std::string_view last_word; !source.empty();) {
    const auto take = [&](std::size_t length) {
      const std::string_view token = source.substr(0, length);
      source.remove_prefix(length);
      return token;
    };
    const bool follows_word = last_word.data() + last_word.size() == source.data();
    if (source.starts_with("//") || (source[0] == '<' && last_word == "include")) {
      escaped += take(length_through(source, "\n", 0));
    } else if (source.starts_with("/*")) {
      escaped += take(length_through(source, "*/", 2));
    } else if (source[0] == '"' || source[0] == '\'') {
      const std::string_view prefix = follows_word ? last_word : "";
      const bool raw =
          prefix == "R" || prefix == "u8R" || prefix == "uR" || prefix == "UR" || prefix == "LR";
      const bool encoded = prefix == "u8" || prefix == "u" || prefix == "U" || prefix == "L";
      const std::string_view literal = take(literal_length(source, raw));
      escaped += encoded ? with_characters_escaped(literal) : std::string{literal};
    } else if (is_identifier_byte(source[0])) {
      last_word = take(word_length(source));
      in_fields |= last_word == "RINGLET_FIELDS";
      std::string name = with_bytes_escaped(last_word, '_');
      // That macro also makes a string of the names, which must be the host's. A universal
      // character name for each byte gives it. No declared name may have those, so they name a
      // macro.
      if (in_fields && name != last_word) {
        const std::string alias = with_bytes_escaped(last_word, '\\');
        aliases += fmt::format("#define {} {}\n", alias, std::exchange(name, alias));
      }
      escaped += name;
    } else {
      if (source[0] == ')') in_fields = false;
      escaped += take(1);
    }
  }
  return aliases.empty() ? escaped : aliases + "#line 1\n" + escaped;
}

std::string with_names_restored(std::string_view text) {
  std::string restored;
  // A character above ASCII has several bytes, so a lone escape is the user's own spelling.
  for (bool after_escape = false; !text.empty();) {
    const std::optional<char> byte = escaped_byte(text);
    after_escape = byte && (after_escape || escaped_byte(text.substr(6)));
    restored += after_escape ? *byte : text[0];
    text.remove_prefix(after_escape ? 6 : 1);
  }
  return restored;
}

}  // namespace ringlet::detail

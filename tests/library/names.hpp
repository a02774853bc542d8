// Names that are not ASCII, and macros with the names of Ringlet's template parameters.
#pragma once

#define N 64
#define T float

#include <algorithm>
#include <ringlet/actor.hpp>
#include <string_view>

// NOLINTBEGIN(readability-identifier-naming): it knows only ASCII
namespace names {

/// Its keys on the wire are its fields' names, so both backends must spell them alike.
struct Maß {
  std::string_view 名前;
  int größe = 0;
  RINGLET_FIELDS(名前, größe);
};

static_assert(Maß{}.ringlet_fields([](std::string_view names, auto&...) { return names; }) ==
              "名前, größe");
static_assert(sizeof "ö" == 3 && sizeof u8"名" == 4 && U'名' == 0x540D);

constexpr int höchstens[] = {0, 1000};
inline int begrenzt_größe(int größe) { return std::clamp(größe, höchstens[0], höchstens[1]); }

struct Zähler {
  T größe = 1'0;  // Neither that quote nor "this ü starts a literal.

  T on(const Maß& maß) {
    const bool is_named = maß.名前 == R"(")"
                                      "ü";
    return größe += static_cast<T>(begrenzt_größe(maß.größe) + (is_named ? N : 0));
  }
};
RINGLET_ACTOR(Zähler, Maß);

}  // namespace names
// NOLINTEND(readability-identifier-naming)

#pragma once

#include <span>
#include <string_view>

namespace ringlet::detail {

/// Both are null-terminated.
struct BuiltinHeader {
  const char* name;
  const char* text;
};

/// Ringlet's device headers and the fallback launches for the standard ones, embedded by the build.
std::span<const BuiltinHeader> builtin_headers();

}  // namespace ringlet::detail

// The headers that NVRTC finds in memory, so that it needs no installed copy of Ringlet's.
#pragma once

#include <span>
#include <string_view>

namespace ringlet::detail {

/// A header's name and text, both null-terminated.
struct BuiltinHeader {
  const char* name;
  const char* text;
};

/// Ringlet's device headers and the substitutes for the standard ones, embedded by the build.
std::span<const BuiltinHeader> builtin_headers();

}  // namespace ringlet::detail

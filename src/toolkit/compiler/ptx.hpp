// Reading and extending the PTX that NVRTC writes.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace ringlet::detail {

/// For each kernel's symbol, a ParameterKind for each parameter.
std::map<std::string, std::string> parameter_kinds(std::string_view ptx);

/// Whether a function can reach itself, by calls or through addresses that it takes. The assembler
/// then cannot tell how much stack a kernel needs.
bool has_recursion(std::string_view ptx);

/// The kernel that `with_timestamps` adds, for a ClockProbe.
inline constexpr const char* timestamp_clock_kernel = "ringlet_detail_clock";

/// Returns the PTX with a last parameter added to each kernel, a pointer to 64 bits. Unless that is
/// null, the kernel's first thread stores the global timer there before it does anything else.
std::string with_timestamps(std::string_view ptx);

}  // namespace ringlet::detail

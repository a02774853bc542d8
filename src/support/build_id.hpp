// Telling one build of a program or a library from another.
#pragma once

#include <cstdint>

namespace ringlet::detail {

/// Returns a hash of the linker's build ID for the executable or the library whose static data
/// holds this address. It is never zero.
std::uint64_t build_id_hash(const void* address);

}  // namespace ringlet::detail

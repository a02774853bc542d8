// What the fuzzers feed, and the tests replay their corpus through. Each tells whether its reader
// took the bytes, and throws if the reader misbehaved in a way that no sanitizer would see.
#pragma once

#include <string_view>

namespace fuzz {

bool read_msgpack(std::string_view bytes);
/// The bytes are a checkpoint without its checksum, and get a right one.
bool read_checkpoint(std::string_view bytes);
bool read_cache_entry(std::string_view bytes);

}  // namespace fuzz

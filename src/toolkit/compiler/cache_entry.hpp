// What a file of the disk cache holds after its first line: MessagePack.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "toolkit/compiler/binary.hpp"

namespace ringlet::detail {

struct CacheEntry {
  std::string inputs;
  BinaryState binary;
};

std::string encode_entry(const std::string& inputs, const BinaryState& binary);
/// Returns nothing if the bytes are not a valid entry.
std::optional<CacheEntry> decode_entry(std::string_view bytes);

}  // namespace ringlet::detail

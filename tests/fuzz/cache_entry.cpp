#include "toolkit/compiler/cache_entry.hpp"

#include <stdexcept>

#include "fuzz/targets.hpp"

bool fuzz::read_cache_entry(std::string_view bytes) {
  using namespace ringlet::detail;
  const auto entry = decode_entry(bytes);
  if (!entry) return false;
  const std::string written = encode_entry(entry->inputs, entry->binary);
  const CacheEntry again = decode_entry(written).value();
  if (encode_entry(again.inputs, again.binary) != written)
    throw std::logic_error{"an entry changed on its way"};
  return true;
}

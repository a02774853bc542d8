#include "toolkit/compiler/cache_entry.hpp"

#include <msgpack.hpp>
#include <span>

namespace ringlet::detail {
namespace {

constexpr std::size_t entry_field_count = 8;

template <class Text, class Binary>
auto entry_fields(Text& inputs, Binary& binary) {
  return msgpack::type::make_define_array(inputs, binary.cubin, binary.architecture, binary.log,
                                          binary.kernels, binary.entry_points, binary.timestamps,
                                          binary.recursive);
}

}  // namespace

std::string encode_entry(const std::string& inputs, const BinaryState& binary) {
  msgpack::sbuffer packed;
  msgpack::pack(packed, entry_fields(inputs, binary));
  return {packed.data(), packed.size()};
}

std::optional<CacheEntry> decode_entry(std::string_view bytes) try {
  // msgpack allocates as many elements as an array or a map claims to have, so limit those claims.
  const std::size_t size = bytes.size();
  const msgpack::unpack_limit limit{entry_field_count, size / 2, size, size, 0, 2};
  const std::span data{bytes};
  const msgpack::object_handle parsed = msgpack::unpack(data.data(), size, nullptr, nullptr, limit);
  if (parsed->type != msgpack::type::ARRAY || parsed->via.array.size != entry_field_count)
    return {};
  CacheEntry entry;
  entry_fields(entry.inputs, entry.binary).msgpack_unpack(parsed.get());
  return entry;
} catch (const msgpack::unpack_error&) {
  return {};
} catch (const msgpack::type_error&) {
  return {};
}

}  // namespace ringlet::detail

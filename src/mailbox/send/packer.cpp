// Writes MessagePack on the host, through msgpack-cxx, which the public headers do not include.
#include <fmt/format.h>

#include <msgpack/pack.hpp>
#include <ringlet/packed.hpp>

namespace ringlet::detail {
namespace {

using Pack = msgpack::packer<Packer>;

u32 length(u64 count) {
  if (count <= std::numeric_limits<u32>::max()) return static_cast<u32>(count);
  throw InvalidArgument{fmt::format("a length of {} is more than MessagePack can state", count)};
}

/// msgpack-cxx 4 would write a whole value as an integer, and so lose its kind and a zero's sign.
template <class Bits>
void put_float(std::vector<std::byte>& out, u8 format, Bits bits) {
  out.push_back(std::byte{format});
  for (std::size_t i = sizeof bits; i-- > 0;) out.push_back(static_cast<std::byte>(bits >> 8 * i));
}

}  // namespace

Deserializer deserializer_of(std::span<const std::byte> bytes) {
  return {bytes.data(), length(bytes.size())};
}

void Packer::nil() { Pack{*this}.pack_nil(); }

void Packer::boolean(bool value) {
  Pack pack{*this};
  value ? pack.pack_true() : pack.pack_false();
}

void Packer::real(float value) { put_float(out_, 0xCA, std::bit_cast<u32>(value)); }

void Packer::real(double value) { put_float(out_, 0xCB, std::bit_cast<u64>(value)); }

void Packer::natural(u64 value) { Pack{*this}.pack_uint64(value); }

void Packer::integer(std::int64_t value) { Pack{*this}.pack_int64(value); }

void Packer::string(const std::byte* bytes, u64 count) {
  Pack{*this}.pack_str(length(count));
  raw(bytes, count);
}

void Packer::binary(const std::byte* bytes, u64 count) {
  Pack{*this}.pack_bin(length(count));
  raw(bytes, count);
}

void Packer::extension(std::int8_t type, const std::byte* bytes, u64 count) {
  Pack{*this}.pack_ext(length(count), type);
  raw(bytes, count);
}

void Packer::array(u64 count) { Pack{*this}.pack_array(length(count)); }

void Packer::map(u64 count) { Pack{*this}.pack_map(length(count)); }

void Packer::raw(const std::byte* bytes, u64 count) {
  out_.insert(out_.end(), bytes, bytes + count);
}

void Packer::write(const char* bytes, std::size_t count) {
  raw(reinterpret_cast<const std::byte*>(bytes), count);
}

}  // namespace ringlet::detail

#pragma once

#include <cstddef>
#include <ringlet/detail/wire/platform.hpp>
#include <vector>

namespace ringlet::detail {

/// Writes MessagePack on the host. It has Serializer's interface, so that one Codec serves both,
/// and keeps msgpack-cxx out of the public headers.
class Packer {
 public:
  explicit Packer(std::vector<std::byte>& out) : out_(out) {}

  void nil();
  void boolean(bool value);
  void real(float value);
  void real(double value);
  void natural(u64 value);
  void integer(std::int64_t value);
  void string(const std::byte* bytes, u64 count);
  void binary(const std::byte* bytes, u64 count);
  void extension(std::int8_t type, const std::byte* bytes, u64 count);
  void array(u64 count);
  void map(u64 count);
  void raw(const std::byte* bytes, u64 count);

  /// Appends bytes. msgpack-cxx calls it, with this object as its output stream.
  void write(const char* bytes, std::size_t count);

 private:
  std::vector<std::byte>& out_;
};

}  // namespace ringlet::detail

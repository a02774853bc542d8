// A checkpoint's manifest: an Image, or what a section holds, as MessagePack.
//
// A struct is a map keyed by the names in its RINGLET_FIELDS, and a reader gives missing fields
// their defaults. A Blob, or a vector of numbers or of rows, is a table. Tables precede the
// manifest in the file, as they lie in memory, and the manifest holds only [offset, bytes] for
// each.
#pragma once

#include <ringlet/packed.hpp>

#include "runtime/checkpoint/image.hpp"
#include "support/host_codec.hpp"

namespace ringlet::detail {

static_assert(std::endian::native == std::endian::little);

template <class T>
inline constexpr bool is_table = false;
template <class Row>
inline constexpr bool is_table<std::vector<Row>> =
    std::has_unique_object_representations_v<Row> && !HasNamedFields<Row>;

class ManifestWriter {
 public:
  /// The tables so far, in their order. They borrow from the values that were put.
  const std::vector<Blob>& tables() const { return tables_; }
  Bytes manifest() const { return manifest_; }

  template <class T>
  void put(const T& value) {
    if constexpr (std::is_same_v<T, Blob>) {
      put_table(value);
    } else if constexpr (is_table<T>) {
      put_table({std::as_bytes(std::span{value})});
    } else {
      write_host_value(to_, value, [&](const auto& part) { put(part); });
    }
  }

 private:
  void put_table(const Blob& table) {
    const std::size_t size = table.bytes.size();
    put(std::array<u64, 2>{std::exchange(offset_, offset_ + size), size});
    tables_.push_back(table);
  }

  std::vector<Blob> tables_;
  u64 offset_ = 0;
  std::vector<std::byte> manifest_;
  Packer to_{manifest_};
};

/// The blobs that it reads point into `tables`. Throws CheckpointError if the manifest is
/// malformed.
class ManifestReader {
 public:
  ManifestReader(Blob tables, Bytes manifest)
      : tables_(std::move(tables)), from_(deserializer_of(manifest)) {}

  template <class T>
  void get_whole(T& value) try {
    get(value);
    check(from_.finish());
  } catch (const InvalidArgument& damaged_type) {
    throw CheckpointError{damaged_type.what()};
  }

 private:
  void check(bool read) const {
    if (read) return;
    throw CheckpointError{std::string{"its checksum holds, but its manifest is "} +
                          MalformedMessage{from_.offset(), from_.problem()}.what()};
  }

  /// Each table must start after the one before it, so that no bytes are used twice.
  Blob get_table(std::size_t row_size) {
    const u32 at = from_.offset();
    std::array<u64, 2> extent{};
    check(Codec<decltype(extent)>::read(from_, extent, 0));
    const auto [offset, size] = extent;
    const std::size_t all = tables_.bytes.size();
    check((offset >= taken_ && offset <= all && size <= all - offset && size % row_size == 0) ||
          from_.refuse(at, "the table is out of place"));
    taken_ = offset + size;
    return {tables_.bytes.subspan(offset, size), tables_.owner};
  }

  template <class T>
  void get(T& value) {
    if constexpr (std::is_same_v<T, Blob>) {
      value = get_table(1);
    } else if constexpr (is_table<T>) {
      value = get_table(sizeof(value[0])).template values<typename T::value_type>();
    } else {
      check(read_host_value(from_, value, [&](auto& part) { get(part); }));
    }
  }

  Blob tables_;
  u64 taken_ = 0;
  Deserializer from_;
};

}  // namespace ringlet::detail

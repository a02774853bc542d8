#include "runtime/checkpoint/section.hpp"

#include "runtime/checkpoint/image_check.hpp"

namespace ringlet::detail {
namespace {

constexpr std::size_t stream_chunk_bytes = std::size_t{4} << 20;

Blob copy_of_bytes(Bytes bytes) { return Blob::of({bytes.begin(), bytes.end()}); }

/// Removes a number from the end of `rest`, and returns it.
u64 take_last_number(Bytes& rest) {
  u64 value = 0;
  if (rest.size() < sizeof value) throw CheckpointError{"it has no manifest"};
  std::memcpy(&value, rest.last(sizeof value).data(), sizeof value);
  rest = rest.first(rest.size() - sizeof value);
  return value;
}

}  // namespace

SectionStream::SectionStream() { XXH3_64bits_reset(&checksum_); }

u64 SectionStream::add(ManifestWriter& writer, Bytes prefix) {
  std::vector<Blob> blobs = writer.tables();
  blobs.push_back(copy_of_bytes(writer.manifest()));
  blobs.push_back(copy_of_bytes(wire_bytes(u64{writer.manifest().size()})));
  pieces_.push_back({Piece::Kind::prefix, copy_of_bytes(prefix)});
  u64 size = sizeof(XXH64_hash_t);
  for (const Blob& blob : blobs) {
    size += blob.bytes.size();
    pieces_.push_back({Piece::Kind::data, blob});
  }
  pieces_.push_back({Piece::Kind::checksum, {}});
  return size;
}

Bytes SectionStream::next() {
  chunk_.clear();
  while (!pieces_.empty() && chunk_.size() < stream_chunk_bytes) {
    auto& [kind, blob] = pieces_.front();
    if (kind == Piece::Kind::checksum) {
      const XXH64_hash_t sum = XXH3_64bits_digest(&checksum_);
      chunk_.insert(chunk_.end(), bytes_of(sum), bytes_of(sum) + sizeof sum);
      XXH3_64bits_reset(&checksum_);
    } else if (kind == Piece::Kind::prefix) {
      XXH3_64bits_update(&checksum_, blob.bytes.data(), blob.bytes.size());
    } else if (!blob.bytes.empty()) {
      const std::size_t size = std::min(blob.bytes.size(), stream_chunk_bytes - chunk_.size());
      chunk_.resize(chunk_.size() + size);
      const std::span added = std::span{chunk_}.last(size);
      blob.copy(added, 0);
      XXH3_64bits_update(&checksum_, added.data(), size);
      blob.bytes = blob.bytes.subspan(size);
      if (!blob.bytes.empty()) break;
    }
    pieces_.pop_front();
  }
  return chunk_;
}

Blob section_in(const Blob& file, const StoredSection& section) {
  const std::size_t size = file.bytes.size();
  expect_valid(section.offset <= size && section.bytes <= size - section.offset,
               "the place of a section");
  return {file.bytes.subspan(section.offset, section.bytes), file.owner};
}

void check_section(const Blob& section, Bytes prefix) {
  Bytes rest = section.bytes;
  const u64 stored = take_last_number(rest);
  XXH3_state_t checksum{};
  XXH3_64bits_reset(&checksum);
  for (const Bytes bytes : {prefix, rest})
    XXH3_64bits_update(&checksum, bytes.data(), bytes.size());
  if (stored != XXH3_64bits_digest(&checksum))
    throw CheckpointError{"it is damaged or cut short: its checksum does not hold"};
}

Bytes take_manifest(Blob& section) {
  take_last_number(section.bytes);
  const u64 size = take_last_number(section.bytes);
  if (size > std::min<u64>(section.bytes.size(), UINT32_MAX))
    throw CheckpointError{"it has no manifest"};
  const Bytes manifest = section.bytes.last(size);
  section.bytes = section.bytes.first(section.bytes.size() - size);
  return manifest;
}

}  // namespace ringlet::detail

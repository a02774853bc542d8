// A section of a checkpoint file holds one value, and can be written and checked by itself. It has
// the value's tables, its manifest (manifest.hpp), the manifest's size, and a checksum of those.
// The Image is the file's last section.
#pragma once

#include <xxhash.h>

#include <deque>

#include "runtime/checkpoint/manifest.hpp"

namespace ringlet::detail {

/// Gives the bytes of some sections, a few megabytes at a time.
class SectionStream {
 public:
  SectionStream();

  /// Appends a section, and returns its size. The value must outlive the stream. The checksum also
  /// covers `prefix`, which is not part of the stream.
  template <class T>
  u64 add(const T& value, Bytes prefix = {}) {
    ManifestWriter writer;
    writer.put(value);
    return add(writer, prefix);
  }

  /// The result lasts until the next call, and is empty at the end.
  Bytes next();

 private:
  /// Bytes for the stream, or only for the checksum. A `checksum` has no bytes until its turn.
  struct Piece {
    enum class Kind { data, prefix, checksum };

    Kind kind;
    Blob blob;
  };

  u64 add(ManifestWriter& writer, Bytes prefix);

  std::deque<Piece> pieces_;
  XXH3_state_t checksum_{};
  std::vector<std::byte> chunk_;
};

// These throw CheckpointError.

/// Finds a section in the file.
Blob section_in(const Blob& file, const StoredSection& section);
/// Checks a section's checksum, which also covers `prefix`.
void check_section(const Blob& section, Bytes prefix = {});
/// Returns the section's manifest, and leaves only its tables in `section`.
Bytes take_manifest(Blob& section);

/// The blobs in the result point into the section.
template <class T>
T read_section(Blob section) {
  const Bytes manifest = take_manifest(section);
  T value{};
  ManifestReader{section, manifest}.get_whole(value);
  return value;
}

}  // namespace ringlet::detail

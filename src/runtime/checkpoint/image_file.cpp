#include "runtime/checkpoint/image_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#include "runtime/checkpoint/image_check.hpp"
#include "runtime/checkpoint/manifest.hpp"
#include "runtime/checkpoint/version_1.hpp"
#include "support/files.hpp"

namespace ringlet::detail {
namespace {

using Magic = std::array<char, 12>;

/// The line ending shows whether a tool has converted the file as text.
constexpr Magic image_magic{'r', 'i', 'n', 'g', 'l', 'e', 't', ' ', 'c', 'p', '\r', '\n'};
constexpr std::size_t checksum_bytes = sizeof(XXH64_hash_t);

Blob map_file(const std::filesystem::path& path) {
  std::error_code error;
  const std::size_t size = std::filesystem::file_size(path, error);
  if (error) throw CheckpointError{error.message()};
  if (size < sizeof image_magic + sizeof image_version + checksum_bytes) {
    throw CheckpointError{fmt::format("it has {} bytes, which is too few for a checkpoint", size)};
  }
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  void* mapped = file < 0 ? MAP_FAILED : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  error = {errno, std::generic_category()};
  if (file >= 0) close(file);
  if (mapped == MAP_FAILED) throw CheckpointError{error.message()};
  return {{static_cast<const std::byte*>(mapped), size},
          std::shared_ptr<void>{mapped, [size](void* start) { munmap(start, size); }}};
}

/// Removes a T from the end of `rest`, and returns it.
template <class T>
T take_last(Blob& rest) {
  T value{};
  if (rest.bytes.size() < sizeof value) throw CheckpointError{"it has no manifest"};
  std::memcpy(&value, rest.bytes.last(sizeof value).data(), sizeof value);
  rest.bytes = rest.bytes.first(rest.bytes.size() - sizeof value);
  return value;
}

Image read_version_2(Blob body) {
  const auto size = take_last<u64>(body);
  if (size > std::min<u64>(body.bytes.size(), UINT32_MAX))
    throw CheckpointError{"it has no manifest"};
  const Bytes manifest = body.bytes.last(size);
  body.bytes = body.bytes.first(body.bytes.size() - size);
  Image image;
  ManifestReader{body, manifest}.get_whole(image);
  return image;
}

}  // namespace

u64 write_image(const std::filesystem::path& path, const Image& image) try {
  Replacement::remove_unfinished(path);
  Replacement file{path, Readers::anyone};
  XXH3_state_t checksum{};
  XXH3_64bits_reset(&checksum);
  u64 size = checksum_bytes;
  const auto append = [&](Bytes bytes) {
    XXH3_64bits_update(&checksum, bytes.data(), bytes.size());
    file.write(bytes);
    size += bytes.size();
  };
  append(wire_bytes(image_magic));
  append(wire_bytes(image_version));
  ManifestWriter writer{append};
  writer.put(image);
  append(writer.manifest());
  append(wire_bytes(u64{writer.manifest().size()}));
  const XXH64_hash_t sum = XXH3_64bits_digest(&checksum);
  file.write({bytes_of(sum), checksum_bytes});
  file.commit_durably();
  return size;
} catch (const std::filesystem::filesystem_error& error) {
  throw CheckpointError{error.code().message()};
}

Image read_image(const std::filesystem::path& path) {
  Blob file = map_file(path);
  const auto sum = take_last<XXH64_hash_t>(file);
  if (std::memcmp(file.bytes.data(), image_magic.data(), sizeof image_magic) != 0)
    throw CheckpointError{"it is no checkpoint, or was changed as text"};
  u32 version = 0;
  std::memcpy(&version, &file.bytes[sizeof image_magic], sizeof version);
  if (version == 0 || version > image_version) {
    throw CheckpointError{
        fmt::format("its format is version {}, and this Ringlet reads versions 1 to {}", version,
                    image_version)};
  }
  if (sum != XXH3_64bits(file.bytes.data(), file.bytes.size())) {
    throw CheckpointError{"it is damaged or cut short: its checksum does not hold"};
  }
  file.bytes = file.bytes.subspan(sizeof image_magic + sizeof version);
  Image image = version == 1 ? read_version_1(file) : read_version_2(file);
  image.version = version;
  check_image(image);
  return image;
}

}  // namespace ringlet::detail

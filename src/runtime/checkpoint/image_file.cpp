#include "runtime/checkpoint/image_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/checkpoint/image_check.hpp"
#include "runtime/checkpoint/parts.hpp"
#include "runtime/checkpoint/section.hpp"
#include "runtime/checkpoint/version_1.hpp"
#include "support/files.hpp"

namespace ringlet::detail {
namespace {

using Magic = std::array<char, 12>;

/// The line ending shows whether a tool has converted the file as text.
constexpr Magic image_magic{'r', 'i', 'n', 'g', 'l', 'e', 't', ' ', 'c', 'p', '\r', '\n'};
constexpr std::size_t checksum_bytes = sizeof(u64);

struct FileHeader {
  Magic magic;
  u32 version;
  u64 parts_end;  ///< Before format 3, the header ends before this.
};
static_assert(sizeof(FileHeader) == image_header_bytes);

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

/// Checks that the sections lie one after another and are whole, and finds the buffers' bytes.
void open_sections(Image& image) {
  std::vector<StoredSection> sections;
  for (const StoredGroup& group : image.groups)
    sections.insert(sections.end(), group.shares.begin(), group.shares.end());
  for (const StoredBuffer& buffer : image.buffers) {
    if (buffer.section.bytes != 0) sections.push_back(buffer.section);
  }
  std::ranges::sort(sections, {}, &StoredSection::offset);
  u64 end = std::min(image_header_bytes, image.file.bytes.size());
  const auto check_padding = [&](u64 until) {
    if (std::ranges::any_of(image.file.bytes.subspan(end, until - end),
                            [](std::byte byte) { return byte != std::byte{}; }))
      throw CheckpointError{"it is damaged: it has data that no checksum covers"};
  };
  for (const StoredSection& section : sections) {
    expect_valid(section.offset >= end, "the place of a section");
    check_section(section_in(image.file, section));
    check_padding(section.offset);
    end = section.offset + section.bytes;
  }
  check_padding(image.file.bytes.size());
  for (StoredBuffer& buffer : image.buffers) {
    if (buffer.section.bytes != 0)
      buffer.bytes = read_section<Blob>(section_in(image.file, buffer.section));
  }
}

}  // namespace

u64 write_image(const std::filesystem::path& path, const Image& image, const Parts* parts) try {
  Replacement::remove_unfinished(path);
  Replacement file{path, Readers::anyone};
  const Bytes read =
      image.file.bytes.subspan(std::min(image.file.bytes.size(), image_header_bytes));
  const FileHeader header{image_magic, image_version,
                          parts != nullptr ? parts->end() : image_header_bytes + read.size()};
  file.write(wire_bytes(header));
  parts != nullptr ? parts->write(file) : file.write(read);
  SectionStream stream;
  const u64 size = header.parts_end + stream.add(image, wire_bytes(header));
  for (Bytes chunk = stream.next(); !chunk.empty(); chunk = stream.next()) file.write(chunk);
  file.commit_durably();
  return size;
} catch (const std::filesystem::filesystem_error& error) {
  throw CheckpointError{error.code().message()};
}

Image read_image(const std::filesystem::path& path) {
  const Blob file = map_file(path);
  FileHeader header{};
  std::memcpy(&header, file.bytes.data(), sizeof header);
  if (header.magic != image_magic)
    throw CheckpointError{"it is no checkpoint, or was changed as text"};
  const u32 version = header.version;
  if (version == 0 || version > image_version) {
    throw CheckpointError{
        fmt::format("its format is version {}, and this Ringlet reads versions 1 to {}", version,
                    image_version)};
  }
  const std::size_t header_bytes = version < 3 ? offsetof(FileHeader, parts_end) : sizeof header;
  const u64 start = version < 3 ? header_bytes : header.parts_end;
  if (start < header_bytes || start > file.bytes.size() - checksum_bytes)
    throw CheckpointError{"it is damaged or cut short: its checksum does not hold"};
  Blob last{file.bytes.subspan(start), file.owner};
  check_section(last, file.bytes.first(header_bytes));
  if (version == 1) last.bytes = last.bytes.first(last.bytes.size() - checksum_bytes);
  Image image = version == 1 ? read_version_1(last) : read_section<Image>(last);
  image.version = version;
  image.file = {file.bytes.first(start), file.owner};
  open_sections(image);
  check_image(image);
  return image;
}

}  // namespace ringlet::detail

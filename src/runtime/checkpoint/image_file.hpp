// Writing and reading a checkpoint file, whose layout docs/checkpoints.md gives. Both functions
// throw a CheckpointError with the cause, to which the caller adds the path.
#pragma once

#include <filesystem>

#include "runtime/checkpoint/image.hpp"

namespace ringlet::detail {

class Parts;

inline constexpr u32 image_version = 3;
/// The magic, the version, and the offset at which the ranks' parts end.
inline constexpr u64 image_header_bytes = 24;

/// Replaces the file atomically and syncs it to the disk. Returns its size. `parts` has the
/// sections that the image names, unless it was read from a file.
u64 write_image(const std::filesystem::path& path, const Image& image,
                const Parts* parts = nullptr);

/// Reads and validates a file of any format up to `image_version`.
Image read_image(const std::filesystem::path& path);

}  // namespace ringlet::detail

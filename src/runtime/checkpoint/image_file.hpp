// Writing and reading a checkpoint file, whose layout docs/checkpoints.md gives. Both functions
// throw a CheckpointError with the cause, to which the caller adds the path.
#pragma once

#include <filesystem>

#include "runtime/checkpoint/image.hpp"

namespace ringlet::detail {

inline constexpr u32 image_version = 2;

/// Replaces the file atomically and syncs it to the disk. Returns its size.
u64 write_image(const std::filesystem::path& path, const Image& image);

/// Reads and validates a file of any format up to `image_version`.
Image read_image(const std::filesystem::path& path);

}  // namespace ringlet::detail

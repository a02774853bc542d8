// Validating an image that was read from a file. A checksum finds damage, but not a file that was
// written wrongly.
#pragma once

#include "runtime/checkpoint/image.hpp"

namespace ringlet::detail {

/// Unless `holds`, throws a CheckpointError saying that the checksum is right but `what` is wrong.
void expect_valid(bool holds, std::string_view what);

/// Throws CheckpointError unless the image's counts, sizes and links agree with each other and with
/// the bytes that it really has. A restore relies on these checks.
void check_image(const Image& image);

}  // namespace ringlet::detail

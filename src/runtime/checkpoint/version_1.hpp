// Reading checkpoints of format 1.
#pragma once

#include "runtime/checkpoint/image.hpp"

namespace ringlet::detail {

/// Converts what follows the version number in a file of format 1. The image's types have only
/// their names, sizes, alignments and `probe_hash`. Throws CheckpointError.
Image read_version_1(const Blob& body);

}  // namespace ringlet::detail

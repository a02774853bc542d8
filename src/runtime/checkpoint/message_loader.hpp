// The reverse of MessageSaver: from an image's StoredMessages to the form that the engine queues.
#pragma once

#include "runtime/checkpoint/messages.hpp"
#include "runtime/checkpoint/type_match.hpp"

namespace ringlet::detail {

/// Adds an image's messages to `queues`. `types` has a match for each of `Image::types`. Throws
/// CheckpointError if a message could not be handled as it was meant, and OutOfMemory if the
/// messages do not fit.
void load_messages(const Image& image, std::span<const TypeMatch> types,
                   std::span<const Collector> reductions, QueueDraft& queues);

}  // namespace ringlet::detail

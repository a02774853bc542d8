// Streams the messages of a bulk send into the sender's lanes, a chunk at a time.
#pragma once

#include <ringlet/detail/host/untyped_calls.hpp>

#include "mailbox/send/lane_set.hpp"

namespace ringlet::detail {

/// Sends a uniform batch from message `sent` on, at `words` for each message. It waits for room as
/// `await_sending` does, and `sent` is right even if it throws.
void stream(LaneSet& lanes, const BulkSend& batch, u32 words, Tokens tokens, std::size_t& sent);

}  // namespace ringlet::detail

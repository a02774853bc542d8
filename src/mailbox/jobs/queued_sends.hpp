// The messages that the host sends through the Mailbox's SendQueue. They arise in calls that must
// not wait, such as `answer` and the draining of an egress ring. They go through the lane of the
// queue's thread.
#pragma once

#include "mailbox/jobs/send_queue.hpp"
#include "mailbox/losses/dead_letter_log.hpp"

namespace ringlet::detail {

/// Queues the answer to an actor's request. An answer that cannot be sent becomes a dead letter.
void queue_answer(SendQueue& queue, DeadLetterLog& dead_letters, u64 request, u32 status,
                  Bytes value, bool packed);

/// Queues reports of the dead letters that no node reports itself. Returns whether there were any.
bool queue_dead_letter_reports(SendQueue& queue, DeadLetterLog& dead_letters);

}  // namespace ringlet::detail

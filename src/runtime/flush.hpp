// The flush: waiting until the actors have handled what the host has sent.
//
// The calling thread sends an ask through its own lane to a built-in phase, `flush_group`. That
// sends markers through every queue (phase_actor.hpp), behind the caller's messages, and answers
// once they have all passed. Any thread may flush. Stopping a group, reading states and using
// buffers do. The races:
// - The ask is behind only the messages of its own lane. So `await_sends` first waits until a
//   lease's report shows that the other lanes' messages are in the queues.
// - A topic forwards a message one level at a time, perhaps behind a marker. So `await_sends` sends
//   one more ask for each level.
// - Other threads may write to a shared lane meanwhile. Only the words up to the ask count as
//   flushed.
//
// Both calls throw Timeout once the backlog has not shrunk for `Options::pause_timeout`.
#pragma once

#include "runtime/node_parts.hpp"

namespace ringlet::detail {

/// Waits until every queue has passed on what the calling thread has sent through its own lane.
void flush(NodeParts node);

/// Like `flush`, but for all that the calling thread may have sent or seen sent: through its own
/// lane, through any Sender, or by a thread that has ended. `topic_levels` is how many more hops a
/// topic may add. It returns at once if there is nothing new, and as soon as the system is paused
/// or shutting down.
void await_sends(NodeParts node, u32 topic_levels);

}  // namespace ringlet::detail

// The flush: waiting until the actors have handled what the host has sent.
//
// The calling thread sends an ask to a built-in phase, `flush_group`, behind its other messages.
// That answers once every queue has passed on what it then held (phase_actor.hpp).
// Any thread may flush. Stopping a group, reading states and using
// buffers do. The races:
// - The ask is behind only the messages of its own sender. So `await_sends` first waits until the
//   other lanes' messages are in the queues.
// - A topic forwards a message one level at a time, perhaps after the wave has passed. So
//   `await_sends` sends one more ask for each level.
// - A move holds messages where no wave sees them. So a flush and a move exclude each other,
//   through `Routing::moves`.
// - Other threads may write to a shared lane meanwhile. Only the words up to the ask count as
//   flushed.
//
// The calls throw Timeout once the backlog has not shrunk for `Options::pause_timeout`.
#pragma once

#include "runtime/hosts/host.hpp"

namespace ringlet::detail {

/// Waits until every queue has passed on what the calling thread has sent through its own lanes.
void flush(Host& host);

/// Does the same for a move, which excludes other flushes. Returns false as soon as the system is
/// paused or shutting down, or a node has stopped for its held queue.
bool flush_for_move(Host& host);

/// Waits until the nodes have taken the lanes' words up to `marks`, for a move. It returns as soon
/// as the system is paused or closed.
void await_lanes(Host& host, std::span<const Lanes::Mark> marks);

/// Like `flush`, but for all that the calling thread may have sent or seen sent: through its own
/// lanes, through any Sender, or by a thread that has ended. It returns at once if there is
/// nothing new, and as soon as the system is paused or shutting down. `others` can add what other
/// living threads have sent.
void await_sends(Host& host, Lanes::OtherThreads others = Lanes::OtherThreads::left_out);
/// Does that, and then waits until the host has heard of every loss so far. On a lone node it
/// leaves that to the caller's Hold.
void await_sends_and_reports(Host& host);

}  // namespace ringlet::detail

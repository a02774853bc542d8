#include "mailbox/jobs/send_queue.hpp"

#include "mailbox/send/envelopes.hpp"
#include "support/log.hpp"
#include "support/queue_bytes.hpp"

namespace ringlet::detail {
namespace {

/// The memory that a queued message takes besides its bytes.
constexpr std::size_t queued_overhead = 96;

}  // namespace

SendQueue::SendQueue(LaneSet& lanes) : path_(lanes.path()), lanes_(&lanes) { started_thread(); }

JobThread& SendQueue::started_thread() {
  if (!thread_) thread_.emplace(path_.status);
  return *thread_;
}

bool SendQueue::push(Task<> job) {
  const std::lock_guard lock{mutex_};
  return !closed_ && !path_.status.gate.any(Gate::closed) && started_thread().push(job);
}

void SendQueue::post(Header to, u64 token, Bytes message) {
  const std::lock_guard lock{mutex_};
  if (closed_) return log().warn("a stream sent a message to a System that has been destroyed");
  if (posted_bytes_ == 0 && send_at_once(to, token, message)) return;

  const std::size_t cost = queued_overhead + message.size();
  if (posted_bytes_ + cost > nominal_queue_bytes(path_.status.options)) {
    return path_.replies.refuse(token, Cause::queues, to);
  }
  posted_bytes_ += cost;
  auto job = Task<>::of([=, this, bytes = std::vector<std::byte>{message.begin(), message.end()}] {
    send_queued(to, token, bytes);
    const std::lock_guard done{mutex_};
    posted_bytes_ -= cost;
  });
  started_thread().push(job);
}

bool SendQueue::send_at_once(Header to, u64 token, Bytes message) {
  try {
    return try_send(*lanes_, envelope_of(to, token, message));
  } catch (const Error&) {
    // A draining system refuses the caller, but still admits the queue's thread.
    return false;
  }
}

void SendQueue::send_queued(Header to, u64 token, Bytes message) {
  try {
    retry_while_full([&] { send(*lanes_, envelope_of(to, token, message)); });
  } catch (const Error&) {
    path_.replies.refuse(token, Cause::cancelled, to);
  }
}

void SendQueue::close() {
  {
    const std::lock_guard lock{mutex_};
    closed_ = true;
  }
  thread_.reset();
}

}  // namespace ringlet::detail

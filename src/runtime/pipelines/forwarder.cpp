#include "runtime/pipelines/forwarder.hpp"

#include <ringlet/error.hpp>

#include "mailbox/mailbox.hpp"
#include "mailbox/send/envelopes.hpp"
#include "support/log.hpp"

namespace ringlet::detail {
namespace {

/// What a waiting message takes besides its bytes.
constexpr std::size_t backlog_overhead = 96;

}  // namespace

Forwarder::Forwarder(Mailbox& mailbox)
    : mailbox_(mailbox), lane_(mailbox.lanes.acquire(Lanes::Holder::sender)) {
  thread_.emplace(mailbox.shared_status());
}

void Forwarder::check(Header to, std::size_t size) const {
  mailbox_.status.check_sender();
  if (!is_port(not_null(to))) lane_.check_fits(words_for(token_bytes + static_cast<u32>(size)));
}

void Forwarder::post(Header to, u64 token, Bytes message) {
  const std::lock_guard lock{mutex_};
  if (closed_) return log().warn("a stream sent a message to a System that has been destroyed");
  if (backlog_bytes_ == 0 && send_at_once(to, token, message)) return;

  const std::size_t cost = backlog_overhead + message.size();
  if (backlog_bytes_ + cost > mailbox_.status.options.queue_bytes) {
    return mailbox_.replies.refuse(token, Cause::queues, to);
  }
  backlog_bytes_ += cost;
  auto job = Task<>::of([=, this, bytes = std::vector<std::byte>{message.begin(), message.end()}] {
    send_in_turn(to, token, bytes);
    const std::lock_guard done{mutex_};
    backlog_bytes_ -= cost;
  });
  thread_->push(job);
}

bool Forwarder::send_at_once(Header to, u64 token, Bytes message) {
  try {
    return try_send(lane_, envelope_of(to, token, message));
  } catch (const Error&) {
    // While the system drains, our own thread may still send.
    return false;
  }
}

void Forwarder::send_in_turn(Header to, u64 token, Bytes message) {
  for (;;) {
    try {
      return send(lane_, envelope_of(to, token, message));
    } catch (const MailboxFull&) {
      // There is nobody to tell. A shutdown ends it.
      std::this_thread::sleep_for(std::chrono::milliseconds{1});
    } catch (const Error&) {
      return mailbox_.replies.refuse(token, Cause::cancelled, to);
    }
  }
}

void Forwarder::close() {
  {
    const std::lock_guard lock{mutex_};
    closed_ = true;
  }
  thread_.reset();
}

}  // namespace ringlet::detail

#include "mailbox/receive/inbox.hpp"

#include <condition_variable>
#include <deque>

#include "mailbox/receive/backlog.hpp"

namespace ringlet::detail {
namespace {

Backlog::Capacity inbox_capacity(u32 message_size, const InboxOptions& options) {
  constexpr std::size_t default_bytes = std::size_t{1} << 30;
  constexpr u32 least_packed_bytes = 64;
  const bool holds_back = options.policy == InboxPolicy::hold_back;
  if (options.capacity != 0) return {options.capacity, SIZE_MAX, holds_back};
  if (message_size == variable_size)
    return {default_bytes / least_packed_bytes, default_bytes, holds_back};
  return {default_bytes / std::max(message_size, 1U), SIZE_MAX, holds_back};
}

}  // namespace

/// The port behind an Inbox. A waiting reader drains the egress ring itself for a moment. After
/// that it sleeps, and leaves the draining to the progress thread.
class InboxPort final : public Port {
 public:
  InboxPort(PortParts parts, EgressRings& egress_rings, const PortSignature& signature,
            const InboxOptions& options)
      : Port(PortKind::inbox, signature, options.name),
        parts_(parts),
        egress_rings_(egress_rings),
        policy_(options.policy),
        backlog_(parts.status, message_size(), inbox_capacity(message_size(), options),
                 describe()) {}

  void deliver(const std::byte* messages, std::size_t count) override {
    const std::lock_guard lock{mutex_};
    const Cause refusal = this->refusal();
    const std::size_t kept = refusal != Cause::none ? 0
                             : policy_ == InboxPolicy::drop_newest
                                 ? std::min(count, backlog_.room())
                                 : count;
    parts_.dead_letters.count(refusal != Cause::none ? refusal : Cause::inbox_full, address(),
                              count - kept);
    keep({messages, kept * message_size()}, kept);
  }

  void deliver(Bytes message, u64 promise) override { accept(message, promise, false); }

  bool offer(Bytes message, u64 promise) override { return accept(message, promise, true); }

  std::string describe_full() const override { return backlog_.full_text(); }

  std::size_t waiting() const override { return backlog_.count(); }

  /// `copy(first, last)` is given the bytes of the messages that are taken.
  template <class Copy>
  std::size_t receive(std::size_t most, Duration timeout, Copy copy) {
    Status& status = parts_.status;
    status.refuse_if_inherited();
    if (most == 0) return 0;
    backlog_.add_reader();
    std::size_t taken = 0;
    const auto ended = [&] {
      // Read this first: once it is set, all that will ever come is in the egress ring.
      const bool finished = status.finished();
      if (backlog_.count() == 0) egress_rings_.drain(egress_ring_of(address().index()), finished);
      taken = take(most, copy);
      return taken != 0 || finished;
    };
    const Deadline deadline = status.event_count.after(timeout);
    if (status.event_count.simulator() != nullptr) {
      status.event_count.wait(deadline, ended);
    } else if (!ended() && !status.event_count.spin_briefly(deadline, ended)) {
      InterruptionScope::wait(deadline, [&](Deadline end) {
        while (sleep(end)) {
          if (ended()) return true;
        }
        return false;
      });
    }
    if (taken == 0) status.throw_if_faulted();
    return taken;
  }

  void wake_readers() override {
    const std::lock_guard lock{mutex_};
    arrived_.notify_all();
  }

  PortCut cut() override {
    const std::lock_guard lock{mutex_};
    return backlog_.cut();
  }

  /// The inbox may then be over its capacity, until some messages are read.
  void resume(const PortCut& cut) override {
    const std::lock_guard lock{mutex_};
    backlog_.resume(cut);
    arrived_.notify_one();
  }

  void mark(CheckpointMarker marker) override {
    const std::lock_guard lock{mutex_};
    if (markers_.size() == most_markers) markers_.pop_front();
    markers_.push_back(marker);
  }

  std::optional<CheckpointMarker> take_marker() {
    parts_.status.refuse_if_inherited();
    const std::lock_guard lock{mutex_};
    if (markers_.empty() || markers_.front().offset > backlog_.offset()) return std::nullopt;
    const CheckpointMarker marker = markers_.front();
    markers_.pop_front();
    return marker;
  }

  u64 offset() {
    parts_.status.refuse_if_inherited();
    const std::lock_guard lock{mutex_};
    return backlog_.offset();
  }

  bool exhausted() {
    if (parts_.status.gate.any(Gate::inherited)) return true;
    if (!parts_.status.finished()) return false;
    egress_rings_.drain(egress_ring_of(address().index()), true);
    return backlog_.count() == 0;
  }

  void close() {
    if (parts_.status.gate.any(Gate::inherited)) return;
    parts_.ports.remove(address());
    const std::lock_guard lock{mutex_};
    closed_ = true;
    parts_.dead_letters.count(Cause::no_receiver, address(), backlog_.count());
    backlog_.drop(backlog_.count());
    parts_.status.event_count.notify();
  }

 private:
  static constexpr std::size_t most_markers = 65536;

  /// Gives the reason why the inbox can keep no message now, or `Cause::none`.
  Cause refusal() const {
    if (closed_) return Cause::no_receiver;
    if (policy_ == InboxPolicy::drop_newest && backlog_.is_full()) return Cause::inbox_full;
    return backlog_.has_most_excess() ? Cause::backlog : Cause::none;
  }

  bool accept(Bytes message, u64 promise, bool can_wait) {
    std::unique_lock lock{mutex_};
    if (can_wait && !closed_ && policy_ != InboxPolicy::drop_oldest && backlog_.is_full())
      return false;
    const Cause refusal = this->refusal();
    if (refusal == Cause::none) keep(message, 1);
    lock.unlock();
    if (refusal == Cause::none) {
      parts_.replies.settle(promise, status_ok, {});
    } else {
      parts_.replies.refuse(promise, refusal, address());
    }
    return true;
  }

  void keep(Bytes messages, std::size_t count) {
    if (count == 0) return;
    const bool drops = policy_ == InboxPolicy::drop_oldest;
    const bool packed = message_size() == variable_size;
    std::size_t dropped = 0;
    for (; drops && packed && backlog_.is_full(); ++dropped) backlog_.drop(1);
    const std::size_t excess = drops ? count - std::min(count, backlog_.room()) : 0;
    backlog_.push(messages, count);
    if (excess != 0) backlog_.drop(excess);
    parts_.dead_letters.count(Cause::inbox_full, address(), dropped + excess);
    arrived_.notify_one();
  }

  /// Returns false once the deadline has passed with nothing to take.
  bool sleep(Deadline deadline) {
    if (Clock::now() >= deadline) return false;
    std::unique_lock lock{mutex_};
    return arrived_.wait_until(lock, deadline,
                               [&] { return backlog_.count() != 0 || parts_.status.finished(); });
  }

  template <class Copy>
  std::size_t take(std::size_t most, Copy copy) {
    if (backlog_.count() == 0) return 0;
    const std::lock_guard lock{mutex_};
    const std::size_t count = std::min(most, backlog_.count());
    if (count != 0) backlog_.take(count, copy);
    // Each reader that leaves something wakes the next.
    if (backlog_.count() != 0) arrived_.notify_one();
    return count;
  }

  PortParts parts_;
  EgressRings& egress_rings_;
  InboxPolicy policy_;

  std::mutex mutex_;
  std::condition_variable arrived_;
  Backlog backlog_;
  std::deque<CheckpointMarker> markers_;
  bool closed_ = false;
};

std::shared_ptr<InboxPort> open_inbox(PortParts parts, EgressRings& egress_rings,
                                      const PortSignature& signature, const InboxOptions& options) {
  auto port = std::make_shared<InboxPort>(parts, egress_rings, signature, options);
  parts.ports.claim(port->name());
  parts.ports.add(port, inbox_capacity(signature.message_size, options).messages);
  return {port.get(), [port, alive = parts.status.owner.share()](InboxPort*) { port->close(); }};
}

bool is_closed(InboxPort& inbox) { return inbox.exhausted(); }

u64 offset_of(InboxPort& inbox) { return inbox.offset(); }

std::optional<CheckpointMarker> take_marker(InboxPort& inbox) { return inbox.take_marker(); }

Header address_of(const InboxPort& inbox) { return inbox.address(); }

std::size_t receive(InboxPort& inbox, std::byte* messages, std::size_t most, Duration timeout) {
  return inbox.receive(most, timeout, [&](const auto& first, const auto& last) {
    std::copy(first, last, messages);
  });
}

bool receive_packed(InboxPort& inbox, std::vector<std::byte>& message, Duration timeout) {
  return inbox.receive(1, timeout, [&](const auto& first, const auto& last) {
    message.assign(first, last);
  }) != 0;
}

}  // namespace ringlet::detail

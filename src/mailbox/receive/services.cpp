#include "mailbox/receive/services.hpp"

#include <ringlet/detail/dispatch/reject.hpp>
#include <ringlet/packed.hpp>

#include "mailbox/jobs/job_thread.hpp"
#include "mailbox/receive/backlog.hpp"
#include "support/log.hpp"
#include "support/queue_bytes.hpp"

namespace ringlet::detail {

namespace {

Backlog::Capacity service_capacity(const Options& options) {
  constexpr std::size_t least_message_bytes = 128;
  const std::size_t bytes = nominal_queue_bytes(options) / 4;
  return {bytes / least_message_bytes, bytes, true};
}

}  // namespace

/// The port behind a service. While its backlog is not empty, its thread has one job queued, which
/// handles the oldest message.
class ServicePort final : public Port {
 public:
  ServicePort(PortParts parts, const PortSignature& signature, const std::string& name,
              Service service)
      : Port(PortKind::service, signature, name),
        parts_(parts),
        service_(std::move(service)),
        backlog_(parts.status, message_size(), service_capacity(parts.status.options), describe()),
        // The handler is dropped as the thread ends, since it may hold a Sender or an Inbox, and so
        // the mailbox that holds this port.
        thread_(parts.status, &parts.status.job_barrier, Task<>::of([this] { service_ = {}; })) {}

  void deliver(const std::byte* messages, std::size_t count) override {
    accept({messages, count * message_size()}, count, 0, false);
  }

  void deliver(Bytes message, u64 promise) override { accept(message, 1, promise, false); }

  bool offer(Bytes message, u64 promise) override {
    return accept(message, 1, promise, !parts_.status.owns_this_thread());
  }

  std::string describe_full() const override { return backlog_.full_text(); }

  std::size_t waiting() const override { return backlog_.count(); }

  /// How many messages it has taken, and how many it has had.
  std::pair<u64, u64> progress() {
    const std::lock_guard lock{mutex_};
    return {backlog_.offset(), backlog_.offset() + backlog_.count()};
  }

  PortCut cut() override {
    const std::lock_guard lock{mutex_};
    PortCut cut = backlog_.cut();
    cut.offset = cut.unread;
    // The host's own askers end with the process.
    for (const u64 promise : promises_) cut.requests.push_back(is_request(promise) ? promise : 0);
    return cut;
  }

  void resume(const PortCut& cut) override {
    std::unique_lock lock{mutex_};
    backlog_.resume(cut);
    promises_.insert(promises_.begin(), cut.requests.begin(), cut.requests.end());
    if (!keep_running()) cancel_all(lock);
  }

  void join() { thread_.join(); }

 private:
  /// If `count` is over one, the messages are tells.
  bool accept(Bytes messages, std::size_t count, u64 promise, bool can_wait) {
    std::unique_lock lock{mutex_};
    if (can_wait && backlog_.is_full()) return false;
    if (backlog_.has_most_excess()) {
      lock.unlock();
      parts_.dead_letters.count(Cause::backlog, address(), count - 1);
      parts_.replies.refuse(promise, Cause::backlog, address());
      return true;
    }
    backlog_.push(messages, count);
    promises_.insert(promises_.end(), count, promise);
    if (!keep_running()) cancel_all(lock);
    return true;
  }

  /// Queues a job if the backlog needs one. Returns false if the thread has been closed.
  bool keep_running() {
    if (has_job_ || backlog_.count() == 0) return true;
    auto job = Task<>::of([this] { handle_oldest(); });
    return has_job_ = thread_.push(job);
  }

  void cancel_all(std::unique_lock<std::mutex>& lock) {
    const std::deque<u64> promises = std::exchange(promises_, {});
    backlog_.drop(backlog_.count());
    lock.unlock();
    parts_.dead_letters.count(Cause::cancelled, address(), promises.size());
    for (const u64 promise : promises)
      parts_.replies.settle(promise, status_of(DeadLetterReason::cancelled), {});
  }

  void handle_oldest() {
    std::unique_lock lock{mutex_};
    has_job_ = false;
    if (parts_.status.gate.any(Gate::closed)) return cancel_all(lock);
    std::vector<std::byte> message;
    backlog_.take(1, [&](const auto& first, const auto& last) { message.assign(first, last); });
    const u64 promise = promises_.front();
    promises_.pop_front();
    // Queue the next job first, since the handler may end the system, which then runs the jobs that
    // are left.
    keep_running() ? lock.unlock() : cancel_all(lock);
    try {
      service_(parts_.status.owner.get(), message, promise);
    } catch (...) {
      // If no asker takes the exception, the job thread logs it.
      if (!parts_.replies.fail(promise, std::current_exception())) throw;
    }
  }

  PortParts parts_;
  Service service_;

  std::mutex mutex_;
  Backlog backlog_;
  std::deque<u64> promises_;  ///< For each message of the backlog, its asker's token or zero.
  bool has_job_ = false;

  JobThread thread_;
};

void Services::refuse_malformed(u64 promise, const Deserializer& from) const {
  parts_.dead_letters.count(Cause::malformed, {});
  const Failure failure = failure_of(from);
  if (parts_.replies.settle(promise, status_of(DeadLetterReason::malformed), wire_bytes(failure))) {
    return;
  }
  const MalformedMessage error{from.offset(), from.problem()};
  parts_.status.log_limiter.submit("malformed for a service", 1, [error](u64 events) {
    log().warn("a service got {}{}", error.what(), and_others(events));
  });
}

Header Services::open(const std::string& name, const PortSignature& signature, Service service) {
  if (parts_.status.gate.any(Gate::closed)) parts_.status.throw_closed();
  auto port = std::make_shared<ServicePort>(parts_, signature, name, std::move(service));
  parts_.ports.claim(name);
  const std::lock_guard lock{mutex_};
  parts_.ports.add(port, service_capacity(parts_.status.options).messages);
  ports_.push_back(port);
  return port->address();
}

void Services::join() {
  std::unique_lock lock{mutex_};
  const auto ports = std::exchange(ports_, {});
  lock.unlock();
  for (const auto& port : ports) port->join();
}

std::size_t Services::waiting() const {
  const std::lock_guard lock{mutex_};
  std::size_t sum = 0;
  for (const auto& port : ports_) sum += port->waiting();
  return sum;
}

std::function<bool()> Services::unnamed_catch_up() const {
  const std::lock_guard lock{mutex_};
  std::vector<std::pair<std::shared_ptr<ServicePort>, u64>> goals;
  for (const auto& port : ports_) {
    if (port->name().empty()) goals.emplace_back(port, port->progress().second);
  }
  return [goals = std::move(goals)] {
    return std::ranges::all_of(
        goals, [](const auto& goal) { return goal.first->progress().first >= goal.second; });
  };
}

}  // namespace ringlet::detail

#include "mailbox/common/status.hpp"

#include <ringlet/error.hpp>
#include <utility>

namespace ringlet::detail {
namespace {

thread_local const Status* owner_of_this_thread = nullptr;
thread_local const std::atomic<u64>* jobs_of_this_thread = nullptr;

/// The load is sequentially consistent, as are the shutdown's loads of the job counts.
bool is_ending(const Gate& gate) {
  return (gate.word().load() & (Gate::draining | Gate::closed)) != 0;
}

}  // namespace

void Status::check_sender() const {
  if (gate.any(Gate::closed) || (gate.any(Gate::draining) && !owns_this_thread())) throw_closed();
}

bool Status::admits_restricted() const {
  check_sender();
  return owns_this_thread() || !backpressure.holds_back();
}

void Status::refuse_if_inherited() const {
  if (!gate.any(Gate::inherited)) return;
  throw Closed{
      "this System belongs to the parent process: fork() copies none of its threads, so a child "
      "needs a System of its own"};
}

void Status::finish(std::exception_ptr fault) {
  {
    const std::lock_guard lock{mutex_};
    if (finished_) return;
    fault_ = std::move(fault);
    gate.set(Gate::closed);
    finished_ = true;
  }
  event_count.notify();
}

bool Status::faulted() const {
  const std::lock_guard lock{mutex_};
  return fault_ != nullptr;
}

void Status::throw_if_faulted() const {
  const std::lock_guard lock{mutex_};
  if (fault_) std::rethrow_exception(fault_);
}

void Status::refuse_if_simulated(const std::string& action) {
  if (event_count.simulator() != nullptr) throw InvalidArgument{"a Simulation cannot " + action};
}

void Status::throw_closed() const {
  refuse_if_inherited();
  throw_if_faulted();
  throw Closed{"the system has been shut down"};
}

void Status::job_queued(std::atomic<u64>& unfinished_on_its_thread) {
  jobs_queued_.fetch_add(1);
  unfinished_on_its_thread.fetch_add(1);
  // If the job's thread is shutting the system down, this job may have spoiled its last check for
  // idleness, and no job will end to make it check again.
  if (is_ending(gate)) event_count.notify();
}

void Status::job_done() {
  // During a shutdown, a job may itself be waiting for all the others.
  if (jobs_done_.fetch_add(1) + 1 == jobs_queued() || is_ending(gate)) {
    event_count.notify();
  }
}

u64 Status::jobs_settled() const {
  return jobs_done_.load() + (owns_this_thread() ? jobs_of_this_thread->load() : 0);
}

Status::JobScope::JobScope(const Status& status, const std::atomic<u64>& unfinished_jobs)
    : earlier_owner_(std::exchange(owner_of_this_thread, &status)),
      earlier_jobs_(std::exchange(jobs_of_this_thread, &unfinished_jobs)) {}

Status::JobScope::~JobScope() {
  owner_of_this_thread = earlier_owner_;
  jobs_of_this_thread = earlier_jobs_;
}

bool Status::owns_this_thread() const { return owner_of_this_thread == this; }

}  // namespace ringlet::detail

#include "mailbox/jobs/job_thread.hpp"

#include <blockingconcurrentqueue.h>

#include "mailbox/losses/refused_spawns.hpp"
#include "mailbox/send/thread_lanes.hpp"
#include "support/log.hpp"

namespace ringlet::detail {

struct JobThread::Queue {
  Queue(Status& shared, CheckpointBarrier* passed, Task<> final_job)
      : status(shared), checkpoint_barrier(passed), last(std::move(final_job)) {}

  void enqueue(Task<> job) {
    if (!jobs.enqueue(producer, std::move(job))) throw std::bad_alloc{};
  }

  /// A job may call this again, by way of `join`.
  void run() {
    while (!ended) {
      Task<> job;
      jobs.wait_dequeue(job);
      take(std::move(job));
    }
  }

  /// Runs a job. An empty job ends the thread.
  void take(Task<> job) {
    ended = !job;
    if (ended) return;
    if (checkpoint_barrier != nullptr) checkpoint_barrier->enter();
    run_logged(status, job);
    job = {};
    // A simulation runs jobs on the user's thread, which may hold null Refs that it has yet to
    // test.
    if (!simulating) count_own_refused_spawns();
    if (checkpoint_barrier != nullptr) {
      checkpoint_barrier->leave();
    } else if (--status.own_jobs == 0) {
      status.event_count.notify();
    }
    --unfinished;
    status.job_done();
  }

  void finish() {
    if (const Task<> job = std::move(last)) job();
  }

  /// In a simulation: runs a job as this thread would, unless it is in the middle of one.
  bool simulate_step() {
    Task<> job;
    if (ended || simulating || !jobs.try_dequeue(job)) return false;
    const Status::JobScope scope{status, unfinished};
    simulating = true;
    lanes->swap_with_this_thread();
    take(std::move(job));
    if (ended) finish();
    lanes->swap_with_this_thread();
    simulating = false;
    return true;
  }

  Status& status;
  CheckpointBarrier* checkpoint_barrier;
  Task<> last;
  std::optional<ThreadLanes> lanes;  ///< The simulated thread's lanes, in a simulation only.
  bool simulating = false;
  bool ended = false;
  std::atomic<u64> unfinished = 0;
  moodycamel::BlockingConcurrentQueue<Task<>> jobs;
  // The queue keeps order only within a producer. All threads use this one, so that a Sender's
  // messages stay in order when it changes threads.
  moodycamel::ProducerToken producer{jobs};
  std::mutex producer_mutex;
  bool closed = false;
};

JobThread::JobThread(Status& status, CheckpointBarrier* checkpoint_barrier, Task<> last)
    : queue_(std::make_shared<Queue>(status, checkpoint_barrier, std::move(last))) {
  if (Simulator* simulator = status.event_count.simulator()) {
    queue_->lanes.emplace();
    simulator->add({[queue = queue_] { return queue->simulate_step(); }});
    return;
  }
  thread_ = std::thread{[alive = status.owner.share(), queue = queue_] {
    const Status::JobScope scope{queue->status, queue->unfinished};
    queue->run();
    queue->finish();
  }};
}

JobThread::~JobThread() { join(); }

bool JobThread::push(Task<>& job) {
  const std::lock_guard lock{queue_->producer_mutex};
  if (queue_->closed) return false;
  if (queue_->checkpoint_barrier == nullptr) ++queue_->status.own_jobs;
  queue_->status.job_queued(queue_->unfinished);
  queue_->enqueue(std::move(job));
  return true;
}

void JobThread::close() {
  const std::lock_guard lock{queue_->producer_mutex};
  if (!std::exchange(queue_->closed, true)) queue_->enqueue({});
}

void JobThread::join() {
  close();
  while (queue_->lanes && queue_->simulate_step()) {
  }
  if (!thread_.joinable()) return;
  if (thread_.get_id() == std::this_thread::get_id()) {
    queue_->run();
    thread_.detach();
  } else {
    thread_.join();
  }
}

void run_logged(Status& status, const Task<>& job) {
  std::string what;
  try {
    return job();
  } catch (const std::exception& error) {
    what = error.what();
  } catch (...) {
    what = "something that is no std::exception";
  }
  status.log_limiter.submit("thrown by a job", 1, [what](u64 events) {
    log().error("a callback or a service threw: {}{}", what, and_others(events));
  });
}

}  // namespace ringlet::detail

#pragma once

#include <memory>
#include <ringlet/detail/host/task.hpp>
#include <thread>

#include "mailbox/common/checkpoint_barrier.hpp"
#include "mailbox/common/status.hpp"

namespace ringlet::detail {

/// A thread that runs jobs, one at a time and in the order given. Any thread may push one. In a
/// simulation there is no thread, and the Simulator runs the jobs.
class JobThread {
 public:
  /// The thread keeps the mailbox alive, since a job may destroy the System. It runs `last` as it
  /// ends. A thread for users' code holds `checkpoint_barrier` shared during each job. Without a
  /// barrier, its jobs count as `Status::own_jobs`.
  explicit JobThread(Status& status, CheckpointBarrier* checkpoint_barrier = nullptr,
                     Task<> last = {});
  ~JobThread();

  /// Takes the job, or returns false and leaves it alone if the thread has been closed.
  bool push(Task<>& job);
  /// Refuses further jobs. The thread ends when it has run those that it has.
  void close();
  /// Closes the thread and waits for it. Called from a job, it runs the remaining jobs instead.
  void join();

 private:
  struct Queue;

  std::shared_ptr<Queue> queue_;
  std::thread thread_;
};

/// Runs users' code, and logs what it throws.
void run_logged(Status& status, const Task<>& job);

}  // namespace ringlet::detail

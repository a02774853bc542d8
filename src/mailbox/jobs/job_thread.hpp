#pragma once

#include <memory>
#include <ringlet/detail/host/task.hpp>
#include <thread>

#include "mailbox/common/checkpoint_barrier.hpp"
#include "mailbox/common/status.hpp"

namespace ringlet::detail {

/// A thread that runs users' code, one job at a time and in the order given. A simulation only
/// acts the part of one.
class JobThread {
 public:
  /// The thread keeps `status` alive, since a job may destroy the System. It runs `last` as it
  /// ends. Users' jobs pass the `checkpoint_barrier`, which a checkpoint closes. Jobs without one
  /// count as `Status::own_jobs`.
  explicit JobThread(Status& status, CheckpointBarrier* checkpoint_barrier = nullptr,
                     Task<> last = {});
  ~JobThread();

  /// Takes the job, unless the thread has been closed.
  bool push(Task<>& job);
  /// The thread ends when it has run what it has.
  void close();
  /// Closes it and waits for it. On the thread itself, it runs the jobs that are left instead.
  void join();

 private:
  struct Queue;

  std::shared_ptr<Queue> queue_;
  std::thread thread_;
};

/// Runs users' code, and logs what it throws.
void run_logged(Status& status, const Task<>& job);

}  // namespace ringlet::detail

#pragma once

#include <array>
#include <atomic>
#include <exception>
#include <mutex>
#include <ringlet/detail/node/lease.hpp>
#include <ringlet/options.hpp>

#include "mailbox/common/backpressure.hpp"
#include "mailbox/common/checkpoint_barrier.hpp"
#include "mailbox/common/event_count.hpp"
#include "mailbox/common/fork_watch.hpp"
#include "mailbox/common/gate.hpp"
#include "mailbox/common/mailbox_ref.hpp"
#include "mailbox/common/pending_columns.hpp"
#include "support/log_limiter.hpp"

namespace ringlet::detail {

/// The state that all parts of the mailbox share: whether the system admits sends, whether it has
/// ended, and how many jobs are unfinished. Any thread may use any of it.
class Status {
 public:
  Status(MailboxRef mailbox, const Options& chosen, bool simulated)
      : owner(mailbox), options(chosen), event_count(simulated) {}

  const MailboxRef owner;
  const Options options;
  Gate gate;
  EventCount event_count;
  Backpressure backpressure{gate, event_count};
  CheckpointBarrier checkpoint_barrier;  ///< Held shared by each feed, spawn and stop.
  CheckpointBarrier job_barrier;  ///< Held shared by each callback, and each message of a service.
  PendingColumns pending_columns;
  /// How many words of the lanes a move is waiting for, while senders wait for the move.
  std::atomic<u64> words_before_move = 0;
  LogLimiter log_limiter;

  /// Whether the calling thread may send to actors now. Throws if it never will again.
  bool admits_sender() const { return !gate.any(Gate::restricting) || admits_restricted(); }
  /// Gives the backlogs whose shrinking is progress for a sender that waits for room.
  std::array<u64, 3> senders_backlog() const {
    return {words_before_move, pending_columns.words_left, backpressure.messages()};
  }
  /// Throws if the calling thread may never send again.
  void check_sender() const;
  /// Throws Closed in a child process, and takes no lock.
  void refuse_if_inherited() const;

  /// Declares that nothing more will arrive from the nodes. `fault` is null for an orderly end.
  /// Only the first call has any effect.
  void finish(std::exception_ptr fault = nullptr);
  bool finished() const { return finished_.load(); }
  bool faulted() const;
  void throw_if_faulted() const;
  /// Throws InvalidArgument in a simulation, for an action that needs real threads.
  void refuse_if_simulated(const std::string& action);
  /// Throws the fault if there is one, and else Closed.
  [[noreturn]] void throw_closed() const;

  // A job is a callback, a service's message or a queued send. It counts from when it is queued
  // until it has run.
  void job_queued(std::atomic<u64>& unfinished_on_its_thread);
  void job_done();
  u64 jobs_queued() const { return jobs_queued_.load(); }
  /// Counts the finished jobs, and those queued on the calling thread, which cannot wait for its
  /// own.
  u64 jobs_settled() const;

  /// Counts the unfinished jobs that run no user's code, and so do not stop at `job_barrier`.
  std::atomic<u64> own_jobs = 0;

  /// While it lives, the calling thread counts as one of this system's job threads.
  class JobScope {
   public:
    JobScope(const Status& status, const std::atomic<u64>& unfinished_jobs);
    ~JobScope();
    JobScope(const JobScope&) = delete;
    JobScope& operator=(const JobScope&) = delete;

   private:
    const Status* earlier_owner_;
    const std::atomic<u64>* earlier_jobs_;
  };

  /// Whether the calling thread is one of this system's job threads.
  bool owns_this_thread() const;

 private:
  bool admits_restricted() const;

  std::atomic<bool> finished_ = false;
  mutable std::mutex mutex_;
  std::exception_ptr fault_;
  ForkWatch fork_watch_{gate};

  alignas(64) std::atomic<u64> jobs_queued_ = 0;
  std::atomic<u64> jobs_done_ = 0;
};

}  // namespace ringlet::detail

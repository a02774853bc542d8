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
#include "support/log_limiter.hpp"

namespace ringlet::detail {

/// What all parts of the mailbox share. Any thread may use any of it.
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
  LogLimiter log_limiter;

  /// Whether the calling thread may send to actors now. Throws if it never will again.
  bool admits_sender() const { return !gate.any(Gate::restricting) || admits_restricted(); }
  /// Throws if the calling thread may never send again.
  void check_sender() const;
  /// Throws Closed in a child process, and takes no lock.
  void refuse_if_inherited() const;

  /// After this, nothing more will arrive. `fault` is null for an orderly end; the first call
  /// counts.
  void finish(std::exception_ptr fault = nullptr);
  bool finished() const { return finished_.load(); }
  bool faulted() const;
  void throw_if_faulted() const;
  /// Throws InvalidArgument, for what needs threads.
  void refuse_if_simulated(const std::string& action);
  /// Throws the fault, or else Closed.
  [[noreturn]] void throw_closed() const;

  // A job is a callback or a service's message, from when it is queued until it has run.
  void job_queued(std::atomic<u64>& unfinished_on_its_thread);
  void job_done();
  u64 jobs_queued() const { return jobs_queued_.load(); }
  /// Jobs that are done, and those of the calling thread, which cannot wait for them.
  u64 jobs_settled() const;

  /// The unfinished jobs that run no user's code, and that a checkpoint cannot hold.
  std::atomic<u64> own_jobs = 0;

  /// While it lives, the calling thread runs this system's callbacks, or one of its services.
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

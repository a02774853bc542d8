// Blocks checkpoints during an operation of several steps, such as a feed, a spawn or a stop.
//
// It is a readers-writer lock that prefers the writer. Each operation holds it shared, and a
// checkpoint or a restore holds it exclusively. It differs from `std::shared_mutex` in three ways:
// - A waiting checkpoint keeps new operations out, so that a stream of them cannot starve it.
// - A thread that is already inside may enter again even then, since a feed may spawn. That is why
//   the barrier lists the threads inside.
// - The checkpoint waits only until a deadline, since an operation inside may be waiting for one
//   that is kept out. It then opens the barrier and may try again; see checkpoint/cut.cpp.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "support/deadline.hpp"

namespace ringlet::detail {

class CheckpointBarrier {
 public:
  // A thread that calls `enter` must make the matching call of `leave` itself.
  void enter();
  void leave();

  class SharedLock {
   public:
    explicit SharedLock(CheckpointBarrier& checkpoint_barrier)
        : checkpoint_barrier_(checkpoint_barrier) {
      checkpoint_barrier.enter();
    }
    ~SharedLock() { checkpoint_barrier_.leave(); }
    SharedLock(const SharedLock&) = delete;
    SharedLock& operator=(const SharedLock&) = delete;

   private:
    CheckpointBarrier& checkpoint_barrier_;
  };

  /// While it lives, only threads that are already inside may enter. At most one may exist at a
  /// time. Its constructor throws InvalidArgument on a thread that is inside.
  class ExclusiveLock {
   public:
    ExclusiveLock(CheckpointBarrier& checkpoint_barrier, Deadline deadline);
    ~ExclusiveLock();
    ExclusiveLock(const ExclusiveLock&) = delete;
    ExclusiveLock& operator=(const ExclusiveLock&) = delete;

    /// Whether every thread had left by the deadline.
    bool emptied() const { return emptied_; }

   private:
    CheckpointBarrier& checkpoint_barrier_;
    bool emptied_;
  };

 private:
  std::vector<std::thread::id>::iterator find_this_thread();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::thread::id> inside_;  ///< Lists a thread once for each nested entry.
  bool closed_ = false;
};

}  // namespace ringlet::detail

#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "support/deadline.hpp"

namespace ringlet::detail {

/// Keeps a cut from falling inside what takes several steps: a feed, a spawn or a stop. A cut that
/// is waiting goes before those that have not begun, but those that have may nest others.
class CheckpointBarrier {
 public:
  // Both on one thread.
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

  /// While it lives, no thread enters anew. There is one at a time. Throws InvalidArgument on a
  /// thread that is inside.
  class ExclusiveLock {
   public:
    ExclusiveLock(CheckpointBarrier& checkpoint_barrier, Deadline deadline);
    ~ExclusiveLock();
    ExclusiveLock(const ExclusiveLock&) = delete;
    ExclusiveLock& operator=(const ExclusiveLock&) = delete;

    /// Whether all had left by the deadline.
    bool emptied() const { return emptied_; }

   private:
    CheckpointBarrier& checkpoint_barrier_;
    bool emptied_;
  };

 private:
  std::vector<std::thread::id>::iterator find_this_thread();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::thread::id> inside_;  ///< Once for each time that it has entered.
  bool closed_ = false;
};

}  // namespace ringlet::detail

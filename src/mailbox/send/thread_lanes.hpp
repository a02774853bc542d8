// Which lanes each thread has in each system.
#pragma once

#include <memory>
#include <ringlet/detail/host/lane_front.hpp>
#include <vector>

#include "mailbox/common/mailbox_ref.hpp"

namespace ringlet::detail {

class Lanes;

/// The lanes of one thread, which its destructor releases.
class ThreadLanes {
 public:
  ThreadLanes() = default;
  ~ThreadLanes();
  ThreadLanes(const ThreadLanes&) = delete;
  ThreadLanes& operator=(const ThreadLanes&) = delete;

  static ThreadLanes& of_this_thread();

  /// Gives the thread's set among `lanes`, and acquires one on the first call.
  LaneSet& set_in(Lanes& lanes, MailboxRef owner);
  /// Gives null if the thread has no set among `lanes`.
  const LaneSet* find(const Lanes& lanes) const;

  /// Swaps these lanes with the calling thread's, so that a simulation can act as a job thread.
  void swap_with_this_thread();

 private:
  struct Held {
    u64 serial;
    std::weak_ptr<Lanes> lanes;
    LaneSet* set;
  };

  std::vector<Held> held_;
};

}  // namespace ringlet::detail

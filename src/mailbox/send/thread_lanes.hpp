// Which lane each thread has in each system.
#pragma once

#include <memory>
#include <ringlet/detail/host/lane_front.hpp>
#include <vector>

#include "mailbox/common/mailbox_ref.hpp"

namespace ringlet::detail {

class Lanes;

/// Those of one thread. They go back when it is destroyed.
class ThreadLanes {
 public:
  ThreadLanes() = default;
  ~ThreadLanes();
  ThreadLanes(const ThreadLanes&) = delete;
  ThreadLanes& operator=(const ThreadLanes&) = delete;

  static ThreadLanes& of_this_thread();

  /// It takes one on the first call.
  LaneFront& lane_in(Lanes& lanes, MailboxRef owner);
  /// Null if it has taken none.
  const Lane* find(const Lanes& lanes) const;

  /// Trades lanes with the calling thread, so that it can stand in for another.
  void swap_with_this_thread();

 private:
  struct Held {
    u64 serial;
    std::weak_ptr<Lanes> lanes;
    Lane* lane;
  };

  std::vector<Held> held_;
};

}  // namespace ringlet::detail

#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <ringlet/detail/host/untyped_calls.hpp>
#include <thread>
#include <vector>

#include "mailbox/jobs/job_thread.hpp"
#include "mailbox/jobs/send_queue.hpp"
#include "mailbox/receive/egress_rings.hpp"
#include "mailbox/reply/watches.hpp"

namespace ringlet::detail {

/// Looks after what no user's thread is waiting for: it drains the egress rings, queues the
/// callbacks of asks that have ended, and frees abandoned asks once their answers have come. Its
/// own thread runs no user's code, so the node is never held up by any.
class ProgressThread {
 public:
  ProgressThread(PortParts parts, EgressRings& egress_rings, SendQueue& send_queue);

  void start();
  /// Call it once the status has finished. Waits for the remaining callbacks.
  void join();

  void call_when_ended(Ask& ask, Task<> callback);
  void free_when_answered(std::unique_ptr<Ask> ask);

  /// One pass, from any thread. Returns whether it found anything to do.
  bool collect(bool fully);

  /// Gives a test of whether the callbacks that are queued now have run.
  std::function<bool()> callbacks_catch_up();

 private:
  void run();
  /// Its last pass. False if that has been made.
  bool finish();
  /// Takes the watch, unless the progress thread has gone.
  bool add(Watch& watch);
  bool sweep(bool fully);

  PortParts parts_;
  EgressRings& egress_rings_;
  SendQueue& send_queue_;
  std::optional<JobThread> callbacks_;
  std::thread thread_;

  std::mutex arrivals_mutex_;
  std::vector<Watch> arrivals_;
  bool finished_ = false;

  std::mutex watches_mutex_;
  Watches watches_;
  std::atomic<Deadline> next_deadline_ = never;
};

}  // namespace ringlet::detail

// The thread that does what no user's thread is waiting for. In each pass it drains the egress
// rings, queues reports of dead letters, queues the callbacks of asks that have ended, and frees
// abandoned asks whose answers have come. Callbacks run on a second thread, so no user's code can
// hold up the first, or the node behind it.
//
// Other threads hand it asks to watch through a list with its own lock, so they never wait for a
// sweep. Any thread may also make a pass itself, as waits for idleness and checkpoints do. The
// races:
// - An ask is handed over just as the thread ends. The list is closed under its lock before the
//   last pass, so either that pass sees the ask, or the caller runs the callback itself.
// - Another thread's pass takes in an ask whose deadline is earlier than the one that this thread
//   sleeps until. That pass notifies the event count.
//
// In a simulation, the Simulator makes the passes.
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

class ProgressThread {
 public:
  ProgressThread(PortParts parts, EgressRings& egress_rings, SendQueue& send_queue);

  void start();
  /// Call it once the status has finished. Waits for the remaining callbacks.
  void join();

  void call_when_ended(Ask& ask, Task<> callback);
  void free_when_answered(std::unique_ptr<Ask> ask);

  /// Makes one pass, on any thread, and returns whether it found anything to do. With `fully`, it
  /// misses nothing that had arrived when it began.
  bool collect(bool fully);

  /// Gives a function that tests whether the callbacks that are queued now have run.
  std::function<bool()> callbacks_catch_up();

 private:
  void run();
  /// Makes the last pass. Returns false if that has been made already.
  bool finish();
  /// Takes the watch, or returns false and leaves it alone if the thread has finished.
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

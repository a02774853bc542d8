// The thread that launches leases on all nodes. It does so while there is work, for
// `Options::park_after` beyond that, and again just before the next timer is due.
//
// It is always in one State, which changes only under its mutex:
//
//   from       to         when
//   parked     active     a sender wakes it through the gate, or a timer is nearly due
//   active     idle       a lease's report and the lanes show no work, and `park_after` has passed
//   idle       active     a sender wakes it, or a lease that was already queued reports work
//   idle       parked     no lease is left; it then asks the gate to park
//   parked     active     the gate refuses, because a lane has a message
//   parked     stopping   the gate has parked for good, after `cancel`
//   stopping   stopped    it has told the waiters that no node runs
//   any        stopped    the backend has failed
//
// Three requests from other threads are independent of that state. A Hold and a pause each withhold
// the next lease. The time between two leases is the one safe point, at which the host may change
// the nodes' memory. After `cancel`, leases ignore a pause and turn messages into dead letters.
//
// The mutex is released while the thread launches a lease, awaits one, or asks the gate to park.
// The gate calls `wake` under its own lock, so the gate's lock comes first. The races:
// - A sender wakes the thread just as the gate parks. The state becomes `parked` before the gate
//   does, so the wake comes later and is not overwritten. tests/spin/parking.pml checks this.
// - A sender takes a new lane just as a lease is launched. The lease is counted before the lanes
//   are listed, so either it lists the lane, or the sender cuts it short.
// - Holds follow each other without a break. If there is work, the next one waits until a lease has
//   been launched, so that the actors are not starved.
//
// Waking a parked system takes 60 to 100 us to wake this thread, and 50 to 90 us in the launch. A
// sender does not launch for itself, since a launch can block past the sender's timeout.
//
// A simulation has no thread, and its Simulator calls the same steps.
#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "mailbox/common/status.hpp"
#include "mailbox/losses/dead_letter_log.hpp"
#include "mailbox/receive/progress_thread.hpp"
#include "mailbox/send/lanes.hpp"
#include "runtime/nodes/node_set.hpp"

namespace ringlet::detail {

/// Any thread may call the public functions.
class LaunchThread final : private LaunchControl {
 public:
  LaunchThread(NodeSet& node_set, Status& status, Lanes& lanes, EgressRings& egress_rings,
               ProgressThread& progress_thread, DeadLetterLog& dead_letters);
  /// Cancels what is left, and waits for that.
  ~LaunchThread();

  /// While it lives, no lease runs and no other thread has a Hold. Throws Timeout if running
  /// handlers do not return within `Options::pause_timeout`.
  class Hold {
   public:
    explicit Hold(LaunchThread& launch_thread);
    ~Hold();
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;

   private:
    LaunchThread& launch_thread_;
  };

  void pause();
  void resume();

  /// Returns true once nothing is in flight or the system has finished, and false at the deadline.
  bool wait_idle(Deadline deadline);

  /// Closes the gate, and makes leases turn messages into dead letters. When none is left, the
  /// thread ends.
  void cancel();
  bool wait_stopped(Deadline deadline);

  LeaseReport last_report() const;

  // The caller of these three has a Hold.

  /// Whether a send or `note_work` has ever woken the thread.
  bool has_run() const;
  /// Asks for a lease, because the caller has put messages straight into the nodes' queues.
  void note_work();
  /// Ends the system with a fault, because the nodes are in a state that no lease may see.
  void fail(std::exception_ptr error);

  /// Gives the number of the oldest lease that has been launched, or is being, and has not ended.
  std::optional<u32> awaited_lease() const;
  /// Sleeps until there is such a lease and gives its number, or gives none if `stop` is requested.
  std::optional<u32> wait_for_lease(const std::stop_token& stop);

  // For StreamWaits.

  /// Fills in the lease of a fallback launch, except for `lanes` and `fallback`, and returns the
  /// gateway node as it is now.
  Node prepare_fallback(Lease& lease);
  /// Whether a fallback launch that was prepared with `node` may run. If so, there is no safe point
  /// until `dismiss_fallback`.
  bool admit_fallback(const Node& node);
  void dismiss_fallback();

 private:
  using Lock = std::unique_lock<std::mutex>;

  enum class State {
    parked,    ///< No lease is launched or wanted, and the next send wakes the thread.
    active,    ///< Leases are wanted, though they may be withheld.
    idle,      ///< No further lease is wanted. The thread collects those that are left.
    stopping,  ///< The gate is parked for good, and the thread is about to end.
    stopped,
  };

  enum class HoldState {
    free,
    held,
    lease_owed,  ///< A Hold has ended, and no lease has been launched since.
  };

  void wake() override;
  u32 cut_leases_short() override;

  Deadline now() const { return status_.event_count.now(); }
  /// Calls `work(lock)`, and enters `State::stopped` if that throws or parks for good.
  template <class Work>
  void run(Work work);
  void loop(Lock& lock);
  /// Takes one step of a simulation, and leaves no lease running.
  bool simulate_step();
  /// Launches a lease, collects a report, parks or wakes for a timer. Returns false if there was
  /// nothing to do.
  bool advance(Lock& lock);
  void launch(Lock& lock);
  void collect(Lock& lock);
  void park(Lock& lock);

  bool held() const { return hold_ == HoldState::held; }
  bool stopped() const { return state_ == State::stopped; }
  /// Whether a new Hold may begin.
  bool admits_hold() const;
  bool withheld() const { return held() || (status_.gate.any(Gate::paused) && !cancelling_); }
  bool between_leases() const {
    return (stopped() || launched_ == finished_) && (fallbacks_ == 0 || status_.faulted());
  }
  /// Gives the time at which a lease must be launched for the next timer.
  Deadline timer_alarm() const;
  /// Whether nothing is in flight on the host, given a report in which the nodes had no work.
  bool idle_since(const LeaseReport& report);
  void stop_leases();
  bool await_safe_point(Lock& lock, Deadline deadline);

  NodeSet& node_set_;
  Status& status_;
  Lanes& lanes_;
  EgressRings& egress_rings_;
  ProgressThread& progress_thread_;
  DeadLetterLog& dead_letters_;
  const Options& options_;
  Simulator* simulator_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable_any lease_launched_;
  u32 launched_ = first_ticket;
  u32 finished_ = first_ticket;
  LeaseReport report_{};
  Deadline last_activity_{};
  /// The next lease's length during a wait for idleness or a cancellation. It starts short and
  /// doubles.
  Duration short_lease_{};
  unsigned idle_waiters_ = 0;
  unsigned fallbacks_ = 0;
  u64 fallbacks_prepared_ = 0;
  State state_ = State::parked;
  HoldState hold_ = HoldState::free;
  bool cancelling_ = false;
  bool has_run_ = false;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace ringlet::detail

#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "mailbox/mailbox.hpp"
#include "runtime/nodes/node_set.hpp"

namespace ringlet::detail {

/// The thread that launches leases on all nodes: while there is work, and for `Options::park_after`
/// beyond, and again just before the next timer is due. Withholding the next lease is the one safe
/// point. Any thread may call the public functions.
class LaunchThread final : private LaunchControl {
 public:
  LaunchThread(NodeSet& node_set, Mailbox& mailbox);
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

  bool wait_idle(Deadline deadline);

  /// From now on, leases turn messages into dead letters; when none is left, the thread ends.
  void cancel();
  bool wait_stopped(Deadline deadline);

  LeaseReport last_report() const;

  // Under a Hold.

  /// Whether a lease has ever been wanted.
  bool has_run() const;
  /// The node has been given work behind its back.
  void note_work();
  /// The nodes have been left in a state that no lease may see.
  void fail(std::exception_ptr error);

  /// The oldest lease that has been launched, or is being, and has not ended.
  std::optional<u32> awaited_lease() const;
  /// Sleeps until there is such a lease, or gives none on a stop.
  std::optional<u32> wait_for_lease(const std::stop_token& stop);

  // For StreamWaits.

  /// Fills in a fallback launch's lease but for its lanes and its FallbackLaunch, and gives the
  /// node as it is now.
  Node prepare_fallback(Lease& lease);
  /// Whether one with that node may run. If so, there is no safe point until it is dismissed.
  bool admit_fallback(const Node& node);
  void dismiss_fallback();

 private:
  using Lock = std::unique_lock<std::mutex>;

  void wake() override;
  void cut_leases_short() override;

  Deadline now() const { return mailbox_.status.event_count.now(); }
  /// Calls `work(lock)`, and stops for good if that fails or parks for good.
  template <class Work>
  void run(Work work);
  void keep(Lock& lock);
  /// In place of the thread. It leaves no lease under way.
  bool simulate_step();
  /// Does the next thing that there is to do, and returns whether there was one.
  bool advance(Lock& lock);
  void launch(Lock& lock);
  void collect(Lock& lock);
  /// Returns whether that was for good.
  bool park(Lock& lock);

  bool withheld() const {
    return held_ || (mailbox_.status.gate.any(Gate::paused) && !cancelling_);
  }
  bool between_leases() const {
    return (stopped_ || launched_ == finished_) && (fallbacks_ == 0 || mailbox_.status.faulted());
  }
  /// When a lease is needed for a timer.
  Deadline timer_alarm() const;
  void stop_leases();
  bool await_safe_point(Lock& lock, Deadline deadline);

  NodeSet& node_set_;
  Mailbox& mailbox_;
  const Options& options_;
  Simulator* simulator_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable_any lease_launched_;
  u32 launched_ = first_ticket;
  u32 finished_ = first_ticket;
  LeaseReport report_{};
  Deadline last_activity_{};
  Duration hurried_lease_{};  ///< While somebody waits for idleness, leases start short and grow.
  unsigned idle_waiters_ = 0;
  unsigned fallbacks_ = 0;
  u64 fallbacks_prepared_ = 0;
  bool has_run_ = false;
  bool wanted_ = false;
  bool parked_ = true;
  bool parked_for_good_ = false;
  bool held_ = false;
  bool lease_owed_ = false;  ///< The actors get a lease between any two Holds.
  bool cancelling_ = false;
  bool stopped_ = false;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace ringlet::detail

// The thread that launches one node's leases. It does so while the node has work, for
// `Options::park_after` beyond that, and again just before the node's next timer is due. It waits
// for no other node.
//
// It is always in one State, which changes only under its mutex:
//
//   from      to        when
//   parked    active    a sender wakes it, a channel has input, or a timer is nearly due
//   active    idle      a lease's report and the lanes show no work, and `park_after` has passed
//   idle      active    a sender wakes it, or a lease that was already queued reports work
//   idle      parked    no lease is left; it then asks the gate to park
//   parked    active    the gate refuses, because a lane has a message
//   any       stopped   it is ordered to end and no lease is left, or the backend has failed
//
// Leases may be withheld in any state. The time between two leases is the node's safe point, at
// which the host may change its memory.
//
// The mutex is released while the thread launches a lease, awaits one, or calls its listener. So
// the gate's lock and the listener's come before it. The races:
// - A sender wakes the thread just as the gate parks. The state becomes `parked` before the gate
//   does, so the wake comes later and is not overwritten. tests/spin/parking.pml checks this.
// - A sender takes a new lane just as a lease is launched. The lease is counted before the lanes
//   are listed, so either it lists the lane, or the sender cuts it short.
// - Another node writes to a channel just as this one parks; see links.hpp. A node cannot wake a
//   thread, so a parked one polls `LeaseControl::has_input` while any other of its process runs.
// - Leases are withheld again and again. If there is work, one lease runs in between, so that the
//   actors are not starved.
//
// Waking a parked node takes 60 to 100 us to wake this thread, and 50 to 90 us in the launch. A
// sender does not launch for itself, since a launch can block past the sender's timeout.
//
// A simulation has no thread, and its Simulator calls the same steps.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "backend/backend.hpp"
#include "mailbox/common/simulator.hpp"
#include "runtime/nodes/launch_orders.hpp"

namespace ringlet::detail {

/// Any thread may call the public functions.
class LaunchThread {
 public:
  /// The leases write their reports to `reports` in turn. `simulator` is null outside a simulation.
  LaunchThread(LocalBackend& backend, const Node& node, std::span<LeaseReport, 2> reports,
               LeaseTerms terms, LaunchListener& listener, Simulator* simulator);
  ~LaunchThread() { join(); }

  /// Returns what `NodeNews::obeyed` is now. An order that comes after one to end does nothing.
  u64 order(const LaunchOrder& order);
  /// Takes an action for a host in this process, and leaves the mode as it is.
  void act(LeaseAction action);
  /// Gives later leases this Node.
  void revise(const Node& node);
  /// The caller has written to one of the node's channels.
  void note_input();
  /// Says whether any node of this process is running, and so may write to a channel.
  void set_peers_running(bool running);

  /// Stops the leases, and waits for them and for the thread.
  void join();

  /// Gives the number of the oldest lease that has been launched, or is being, and has not ended.
  std::optional<u32> awaited_lease() const;

 private:
  using Lock = std::unique_lock<std::mutex>;

  enum class State {
    parked,  ///< No lease is launched or wanted, and the next send wakes the thread.
    active,  ///< Leases are wanted, though they may be withheld.
    idle,    ///< No further lease is wanted. The thread collects those that are left.
    stopped,
  };

  /// A lease that must be launched although leases are withheld.
  enum class DueLease { none, ordinary, intake, transit };

  Deadline now() const { return simulator_ != nullptr ? simulator_->now() : Clock::now(); }
  /// Calls `work(lock)`, and stops for good if that throws.
  template <class Work>
  void run(Work work);
  void loop(Lock& lock);
  /// Takes one step of a simulation, and leaves no lease running.
  bool simulate_step();
  /// Takes the next step, and returns false if there is none.
  bool advance(Lock& lock);
  void take(LeaseAction action);
  bool may_launch() const;
  void launch(Lock& lock);
  void collect(Lock& lock);
  void park(Lock& lock);
  /// Waits for the leases that are left after a failure.
  void settle(Lock& lock);
  void send_news(Lock& lock, u64 obeyed, std::string failure = {});

  /// Gives `NodeNews::obeyed` as it is once the leases up to `finished` have ended.
  u64 obeyed_after(u32 finished) const;
  bool has_input() const { return load_acquire(control_.has_input) != 0; }
  /// Gives the time at which a lease must be launched for the next timer.
  Deadline timer_alarm() const;
  void cut_short(u32 lease_number, bool at_once);

  LocalBackend& backend_;
  LeaseControl& control_;
  std::span<LeaseReport, 2> reports_;
  const LeaseTerms terms_;
  LaunchListener& listener_;
  Simulator* const simulator_;
  const u32 number_;
  const u32 place_;
  const u32 queued_leases_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Node node_;
  State state_ = State::parked;
  LeaseMode mode_;
  u32 launched_ = first_ticket;
  u32 finished_ = first_ticket;
  LeaseReport report_{};
  Deadline last_activity_{};
  /// The next lease's length in a prompt or a cancelling mode. It starts short and doubles.
  Duration short_lease_{};
  DueLease due_ = DueLease::none;
  Duration due_length_{};    ///< If that lease runs no handlers.
  bool owes_lease_ = false;  ///< Leases have been withheld, and none has been launched since.
  bool running_ = false;
  bool peers_running_ = false;

  u64 last_order_ = 0;
  u64 order_before_due_ = 0;     ///< The last order that the due lease does not come before.
  u64 order_before_lease_[2]{};  ///< The same for each queued lease.
  u64 told_obeyed_ = 0;
  bool report_is_new_ = false;
  Deadline last_news_{};
  std::thread thread_;
};

}  // namespace ringlet::detail

// The leases of all a system's nodes, as the host sees them.
//
// Each node has a launch thread of its own (launch_thread.hpp), which this class gives orders and
// gets news from. It keeps each node's latest report. From those it finds whether the system is
// idle, which stops no node.
//
// The reports are of different times, and each is out of date. But a node that has reported no work
// gets work only from a channel, a lane or a timer. Suppose that every report shows no work, that
// each channel's sender and receiver report the same position, and that each lane's tail is where
// its node reported its head. The first node to get work after its report would have needed a word
// past those positions, and nobody was left to send one. tests/spin/idleness.pml checks this.
//
// With several hosts, work may also pass from one to another. So each is asked twice, and must
// have been idle both times and have received nothing in between.
//
// A Hold and a pause each withhold leases. After `cancel`, leases ignore a pause and turn messages
// into dead letters. The launch threads end once the system is idle and they are all parked.
//
// The gate calls this class under its own lock, and this class calls the launch threads under its
// own. So those locks are taken in that order.
#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <stop_token>

#include "runtime/hosts/host.hpp"
#include "runtime/nodes/node_set.hpp"

namespace ringlet::detail {

/// Any thread may call the public functions.
class Leases final : private LaunchControl, private LaunchListener {
 public:
  Leases(NodeSet& node_set, Hosts& hosts);
  /// Cancels what is left, and waits for that.
  ~Leases();

  /// The right to change the system's groups and buffers, which one thread has at a time. It can
  /// keep nodes between leases, so that their memory may be read and changed. Each of its calls
  /// throws Timeout if running handlers do not return within `Options::pause_timeout`.
  class Hold {
   public:
    enum class Nodes { all, none_yet };

    explicit Hold(Leases& leases, Nodes nodes = Nodes::all);
    ~Hold();
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;

   private:
    Leases& leases_;
  };

  // The caller of these has a Hold.

  /// Holds the nodes for which `wanted(node)` is true, until the Hold ends.
  void hold_nodes(const std::function<bool(u32)>& wanted);
  void hold_all_nodes() {
    hold_nodes([](u32 /*node*/) { return true; });
  }
  /// Calls `visit(node)` for each of the first `count` nodes in turn, while that node is held. The
  /// others go on running, unless they are held already.
  void for_each_node(const std::function<void(u32)>& visit, u32 count = max_nodes);
  /// Lets all nodes run again, while the Hold goes on.
  void release_nodes();
  /// Runs one lease of that kind, which is not `all`, on each node. They must all be held.
  /// It lasts about as long as it takes to pass on that many `words`.
  void run_without_handlers(LeaseWork work, u64 words = 0);
  /// Whether a send or `note_work` has ever woken a node.
  bool has_run() const;
  /// Asks for a lease on every node, because the caller has changed their queues or their timers.
  /// They must all be held.
  void note_work();

  /// Ends the system with a fault, because it cannot go on or no lease may see the nodes' state.
  void fail(const std::string& reason, std::string_view what = "the backend failed");

  void pause();
  /// Ends a pause. If the system has begun to drain, no timer fires from now on.
  void resume();

  /// Returns true once nothing is in flight or the system has finished, and false at the deadline.
  bool wait_idle(Deadline deadline);

  /// Closes the gate, and makes leases turn messages into dead letters. When none is left, the
  /// launch threads end.
  void cancel();
  bool wait_stopped(Deadline deadline);

  ReportTotals totals() const;

  // For the watchdog.

  /// Gives a number that changes when that node ends a lease, or none if it is not running.
  std::optional<u64> progress_of(u32 node) const;
  /// Sleeps until some node is running. Returns false if `stop` is requested.
  bool wait_until_running(const std::stop_token& stop);

  // For StreamWaits, on a lone node.

  /// Fills in the lease of a fallback launch, except for `lanes` and `fallback`, and returns the
  /// node as it is now.
  Node prepare_fallback(Lease& lease);
  /// Whether a fallback launch that was prepared with `node` may run. If so, there is no safe point
  /// until `dismiss_fallback`.
  bool admit_fallback(const Node& node);
  void dismiss_fallback();

 private:
  using Lock = std::unique_lock<std::mutex>;

  /// What the host knows of one node.
  struct NodeView {
    Rank* rank;
    u32 place;
    u32 revision;  ///< That of the launch thread's Node.
    LeaseReport report{};
    u32 most_held = 0;  ///< That of the same Node.
    u64 reports = 0;
    u64 ordered = 0;
    u64 obeyed = 0;
    u64 withheld_by = 0;  ///< The order since which its leases are withheld, or zero.
    bool held = false;
    bool running = false;
    bool stopped = false;
  };

  void wake(u32 place) override;
  void relist_lanes() override;
  u64 cut_leases_short() override;

  void receive(const NodeNews& news) override;
  void list_lanes(u32 place, Lease& lease) override;
  bool lanes_are_empty(u32 place, const LeaseReport& report) override;
  bool try_park(u32 place, const LeaseReport& report) override;

  // Call these under the mutex.

  /// Gives a node the mode that it should have now. With `awaited`, the order has the number
  /// `orders_`, which the caller has raised.
  void order(NodeView& node, LeaseAction action, bool awaited = false, Duration length = {});
  void order_all(LeaseAction action, bool awaited = false);
  /// Gives the launch thread the node as it is now.
  void revise(u32 node);
  void release(u32 node);
  bool is_between_leases(const NodeView& node) const;
  /// Waits until the nodes that are withheld are between leases. Returns false at the deadline.
  bool await_safe_points(Lock& lock, Deadline deadline);
  void update_running();
  void note_obeyed();
  bool is_busy() const;
  bool have_all_stopped() const;

  void end_hold();
  /// Whether nothing is in flight on any host, given totals in which the nodes had no work.
  bool idle_since(const ReportTotals& totals);
  /// Ends the launch threads if the system is cancelling, and has nothing left to cancel.
  void end_if_cancelled();

  NodeSet& node_set_;
  Hosts& hosts_;
  Status& status_;
  Lanes& lanes_;
  DeadLetterLog& dead_letters_;
  const Options& options_;
  Simulator* simulator_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable_any started_running_;
  std::vector<NodeView> nodes_;
  u64 orders_ = 0;
  u64 cancelled_by_ = 0;  ///< The first order to cancel, or zero.
  u32 running_ = 0;       ///< How many nodes are.
  unsigned idle_waiters_ = 0;
  unsigned fallbacks_ = 0;
  u64 fallbacks_prepared_ = 0;
  bool has_hold_ = false;
  bool ending_ = false;
  bool has_lost_ranks_ = false;  ///< `cluster::run` has returned, and its other ranks are gone.
  bool has_run_ = false;
};

}  // namespace ringlet::detail

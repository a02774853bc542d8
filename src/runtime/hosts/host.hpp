// One process's end of a system: its mailbox, with lanes to its own nodes and rings from them.
//
// A system has one host, or with `cluster::run_on_all` one on each rank. The Runtime is always on
// rank 0. It treats all hosts alike, through Hosts, so most functions here may be called from
// another rank; see support/rank_call.hpp.
#pragma once

#include <mutex>
#include <ringlet/health.hpp>

#include "mailbox/mailbox.hpp"
#include "runtime/nodes/distribution.hpp"
#include "runtime/nodes/local_rank.hpp"

namespace ringlet::detail {

class CutBarriers;
class Pipeline;
class SendersWait;

/// What the nodes' latest reports add up to.
struct ReportTotals {
  std::array<u64, reason_count> dead_letters{};
  u64 backlog = 0;
  Deadline next_timer = never;
  bool busy = false;        ///< Whether a node or a link had work.
  bool in_transit = false;  ///< Whether a lease for transit would have had any.
  u32 consumed = 0;         ///< It changes when any queue is read.
  u64 held_words = 0;
  bool holds_too_much = false;        ///< Whether a node has stopped for its held queue.
  std::vector<LaneHeads> lane_heads;  ///< For each node that has a host.

  RINGLET_FIELDS(dead_letters, backlog, busy, lane_heads);
};

/// A GroupRoute in the form that travels to another rank.
struct RouteList {
  Header first;
  u32 ids;
  u32 positions;
  u32 position_mask;
  PlacementList placement;
  Spread spread;  ///< On the first node of that rank.

  RINGLET_FIELDS(first, ids, positions, position_mask, placement, spread);
};

struct HostActivity {
  /// Whether the nodes had taken all that its lanes hold, and it has nothing else in flight.
  bool is_idle;
  u64 received;  ///< See `OtherHosts::received`.

  bool operator==(const HostActivity&) const = default;
};

/// The dead letters that have arisen on a host.
struct HostDeadLetters {
  std::array<u64, reason_count> by_reason;
  bool has_losses;
};

/// The words in a host's lanes, its services' messages, and its unfinished jobs.
using HostBacklog = std::array<u64, 3>;

/// Describes the nodes for the host whose own nodes are `local`, from the `first` on.
Topology topology_of(LocalRank& local, u32 first, std::span<const NodeShape> all, HostPlace place);

/// Any thread may call it.
class Host {
 public:
  Host(const Options& options, const Topology& topology, std::shared_ptr<LocalRank> nodes,
       bool simulated);

  Mailbox& mailbox() const { return *mailbox_; }
  Status& status() const { return mailbox_->status; }
  Lanes& lanes() const { return mailbox_->send.lanes; }
  Routing& routing() const { return mailbox_->send.routing; }
  DeadLetterLog& dead_letters() const { return mailbox_->losses.dead_letters; }
  LocalRank& nodes() const { return *nodes_; }

  /// Starts the progress thread. `totals` gives the nodes' reports from then on.
  void start(std::function<ReportTotals()> totals);
  ReportTotals totals() const { return totals_(); }
  /// Whether its nodes had taken everything before those marks.
  bool covers(const ReportTotals& totals, std::span<const Lanes::Mark> marks) const;
  /// Takes a report from one of its own nodes, on that node's launch thread.
  void note_report(u32 place, const LeaseReport& report);

  // The groups.

  /// `topic_levels` is zero unless it is a topic.
  void add_receiver(Header first, ReceiverName name, u32 topic_levels);
  /// The most levels of any topic so far, counting its subscribers as one.
  u32 topic_levels() const { return topic_levels_; }
  void set_route(u32 first_id, u32 ids, const std::shared_ptr<GroupRoute>& route);
  void set_listed_route(const RouteList& list);
  void remove_route(u32 first_id, u32 ids) { set_route(first_id, ids, nullptr); }
  void set_port_rank(u32 id, u32 rank) { mailbox_->registry.ports.set_rank(id, rank); }
  /// Call it once its nodes have their rings of bodies.
  void open_bodies();

  // Dead letters and losses.

  void set_dead_letter_receiver(Header to) { dead_letters().set_receiver(to); }
  void add_losses(CauseTable causes, u32 losses) { dead_letters().add_losses(causes, losses); }
  /// The numbers may come in any order.
  void note_reported(u64 number) {
    dead_letters().note_reported(reported_ = std::max(reported_, number));
  }
  HostDeadLetters count_dead_letters();
  /// Whether `throw_losses` would throw.
  bool has_new_losses() { return dead_letters().health().condition == Condition::degraded; }
  void throw_losses() { dead_letters().throw_losses(); }
  void throw_escalation() { mailbox_->losses.actor_log.throw_escalation(); }
  /// `stuck` is what the watchdog has found, if anything.
  Health health(std::string stuck) const;

  // Idleness and the end.

  /// `lane_heads` is from totals in which the nodes had no work.
  HostActivity activity(const std::vector<LaneHeads>& lane_heads);
  HostBacklog backlog();
  /// Delivers all that the egress rings hold, also to other ranks' ports and asks.
  void collect_egress();
  void set_gate(u64 flags, bool is_set);
  void fail(const std::string& reason);
  /// Declares that the nodes have stopped. Returns whether its jobs then ended in time.
  bool finish(Duration timeout);
  /// Joins every thread that runs users' host code. The status must have finished.
  void join();

  /// Gives the Pipeline, which `make()` creates on first use. The caller supplies `make` because
  /// only a build with CUDA has that class.
  template <class Make>
  Pipeline& pipeline(Make make) {
    status().refuse_if_simulated("work with streams and graphs");
    const std::lock_guard lock{pipeline_mutex_};
    if (status().gate.any(Gate::closed) && !pipeline_) status().throw_closed();
    if (!pipeline_) pipeline_ = make();
    return *pipeline_;
  }
  /// Call it once no handler runs.
  void end_pipeline() { pipeline_.reset(); }

  // What a move and a checkpoint keep on each host between their calls.
  std::shared_ptr<SendersWait>& senders_wait() { return senders_wait_; }
  std::shared_ptr<CutBarriers>& cut_barriers() { return cut_barriers_; }

 private:
  std::shared_ptr<LocalRank> nodes_;
  std::shared_ptr<Mailbox> mailbox_;
  std::function<ReportTotals()> totals_;
  std::array<u64, max_local_nodes> column_words_{};  ///< In each node's last report.
  u64 reported_ = 0;
  std::atomic<u32> topic_levels_ = 0;
  std::shared_ptr<SendersWait> senders_wait_;
  std::shared_ptr<CutBarriers> cut_barriers_;
  std::mutex pipeline_mutex_;
  std::shared_ptr<Pipeline> pipeline_;
};

/// All of a system's hosts, by rank, as rank 0 calls them.
class Hosts {
 public:
  Hosts(Host& own, const std::vector<std::shared_ptr<CallChannel>>& others);

  Host& own() const { return own_; }
  u32 size() const { return static_cast<u32>(all_.size()); }
  const Callee<Host>& operator[](u32 rank) const { return all_.at(rank); }
  /// After a fault the other ranks may be gone, so this then has only the first.
  std::span<const Callee<Host>> reachable() const {
    return std::span{all_}.first(own_.status().faulted() ? 1 : size());
  }

  template <auto Function, class... Arguments>
  auto each(const Arguments&... arguments) const {
    return call_each<Function, Host>(all_, arguments...);
  }

  /// Another rank's host takes these and `each`'s calls in the order in which they were made.
  template <auto Function, class... Arguments>
  void tell_others(const Arguments&... arguments) const {
    for (const Callee<Host>& host : std::span{all_}.subspan(1)) host.tell<Function>(arguments...);
  }

 private:
  Host& own_;
  std::vector<Callee<Host>> all_;
};

}  // namespace ringlet::detail

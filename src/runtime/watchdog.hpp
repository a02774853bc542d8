// The watchdog: a thread that finds handlers which overrun `Options::handler_deadline`.
//
// It sleeps while no lease runs. Otherwise it wakes eight times in each deadline, and asks each
// node that is still in the same lease for its WorkerSnapshots. A snapshot's mark changes
// when the worker moves on, so a mark that stays for a whole deadline means a stuck handler. The
// watchdog logs that, and stops nothing. Any thread may read the problem: `System::health` does,
// and so does a system that is ending. The races:
// - Snapshots are taken while the workers run, and a mark covers a whole batch. So a report may
//   name several handlers, of which one is stuck.
// - One mark may cover several handlers in a row until the lease's time is up, so a lease's length
//   is added to the deadline.
// - The handler may return between two looks. So a problem counts only while its lease lasts.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "runtime/leases.hpp"

namespace ringlet::detail {

/// Owns the watchdog's thread. There is none if the deadline is `forever`.
class Watchdog {
 public:
  Watchdog(NodeSet& node_set, Leases& leases);

  /// Returns a text that names the stuck handlers, or an empty one if there are none.
  std::string problem() const;

 private:
  /// A worker's latest mark, and when it was first seen.
  struct Observation {
    u64 mark;
    Deadline since;
  };

  /// What the watchdog knows of one node's present lease.
  struct Watch {
    Node node;                      ///< As it started, which is enough to find its queues.
    std::optional<u64> progress{};  ///< From `Leases::progress_of`.
    std::map<u32, Observation> observations{};  ///< By queue.
    std::set<std::string> overdue{};            ///< The handlers whose marks have stayed too long.
  };

  void watch(const std::stop_token& stop);
  /// Updates that node's Watch.
  void look(u32 node);

  NodeSet& node_set_;
  Leases& leases_;
  const Options& options_;

  /// Guards the watches' `progress` and `overdue`, which only the watchdog's thread changes.
  mutable std::mutex mutex_;
  std::vector<Watch> watches_;
  std::jthread thread_;
};

}  // namespace ringlet::detail

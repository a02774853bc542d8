// The watchdog: a thread that finds handlers which overrun `Options::handler_deadline`.
//
// It sleeps while no lease runs. Otherwise it wakes eight times in each deadline, and if the same
// lease is still running, it asks each backend for its WorkerSnapshots. A snapshot's mark changes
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

#include "runtime/launch_thread.hpp"

namespace ringlet::detail {

/// Owns the watchdog's thread. There is none if the deadline is `forever`.
class Watchdog {
 public:
  Watchdog(NodeSet& node_set, LaunchThread& launch_thread);

  /// Returns a text that names the stuck handlers, or an empty one if there are none.
  std::string problem() const;

 private:
  /// A worker's latest mark, and when it was first seen.
  struct Observation {
    u64 mark;
    Deadline since;
  };
  /// By node and queue.
  using Observations = std::map<std::pair<u32, u32>, Observation>;

  void watch(const std::stop_token& stop);
  /// Updates `observations`, and returns the handlers whose marks have stayed for too long.
  std::set<std::string> look(Observations& observations) const;
  void report(u32 lease, const std::set<std::string>& handlers);

  NodeSet& node_set_;
  LaunchThread& launch_thread_;
  const Options& options_;
  std::vector<Node> nodes_;  ///< The nodes as they started, which is enough to find their queues.

  mutable std::mutex mutex_;
  std::string problem_;
  u32 problem_lease_ = 0;  ///< The problem ends with this lease, even before the next look.
  std::jthread thread_;
};

}  // namespace ringlet::detail

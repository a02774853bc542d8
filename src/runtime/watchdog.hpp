#pragma once

#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "runtime/launch_thread.hpp"

namespace ringlet::detail {

/// The thread that finds handlers which overrun `Options::handler_deadline`. It looks only into a
/// lease that has lasted since its last look, and sleeps while none runs.
class Watchdog {
 public:
  Watchdog(NodeSet& node_set, LaunchThread& launch_thread);

  /// Names the handlers that are stuck. Empty if none is.
  std::string problem() const;

 private:
  struct Observation {
    u64 mark;
    Deadline since;
  };
  /// By node and queue.
  using Observations = std::map<std::pair<u32, u32>, Observation>;

  void watch(const std::stop_token& stop);
  /// Gives the handlers whose snapshots have lasted too long.
  std::set<std::string> look(Observations& observations) const;
  void report(u32 lease, const std::set<std::string>& handlers);

  NodeSet& node_set_;
  LaunchThread& launch_thread_;
  const Options& options_;
  std::vector<Node> nodes_;  ///< As they started, which is enough to find their queues.

  mutable std::mutex mutex_;
  std::string problem_;
  u32 problem_lease_ = 0;  ///< The problem ends with it, though the next look may be a while off.
  std::jthread thread_;
};

}  // namespace ringlet::detail

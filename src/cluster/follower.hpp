// A follower is a rank other than the leader. For each of the leader's systems it keeps a
// HostedSystem, and one of its threads serves most of the leader's calls on those, in order.
//
// The races:
// - A system ends while another thread serves one of its calls. The exchange thread schedules a
//   call under the lock that guards `systems_`, and a HostedSystem's destructor waits for its
//   threads. A later call for those threads finds no system, and is dropped.
// - The program ends while a system still runs. The follower cuts its leases short, and launches
//   no more. If a handler still has not returned after `silence_timeout`, it aborts the job.
#pragma once

#include "cluster/hosted_system.hpp"
#include "runtime/startup.hpp"

namespace ringlet::detail {

class Follower {
 public:
  Follower(std::shared_ptr<Exchange> exchange, const RankRole& role)
      : exchange_(std::move(exchange)), role_(role) {}

  /// Takes a call or the leader's `finish`, on the exchange thread.
  void take(FrameKind kind, Frame& frame) {
    kind == FrameKind::finish ? on_finish() : on_call(frame);
  }
  /// Serves the leader's calls until it has finished, and then ends the systems that are left.
  void run();

  /// Adds a system whose nodes this rank's own program has started. Any thread may call it.
  void add(SystemId system, std::shared_ptr<LocalRank> rank, std::shared_ptr<FollowerHost> host);

 private:
  void on_finish();
  void on_call(Frame& frame);
  void serve(const CallHead& head, Frame& in, Frame& out);
  std::vector<NodeDescription> start(SystemId system, const Options& options);
  void end(SystemId system);
  /// Only the thread in `run` may call this. No other thread ends a system, so the result stays
  /// valid. It is null if there is no such system.
  HostedSystem* find(SystemId system);

  std::shared_ptr<Exchange> exchange_;
  RankRole role_;
  JobQueue jobs_;
  std::mutex mutex_;
  std::map<SystemId, std::unique_ptr<HostedSystem>> systems_;
  std::jthread shutdown_watchdog_;
};

}  // namespace ringlet::detail

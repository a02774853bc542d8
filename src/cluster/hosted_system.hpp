// A follower's part of one system: its nodes, the memory and code that the leader keeps on them,
// and its host if it has one. It serves the calls in calls.hpp.
//
// The exchange thread must not block, so it passes every call that may block to another thread:
// - Each node has its launch thread, which takes orders without blocking and sends its news.
// - A compilation and a watchdog's snapshot each get a thread of their own, so that they neither
//   wait for other calls nor hold them up.
// - Calls on the rank, which may write a checkpoint, have one thread. Calls on the host have
// another.
// - The Follower's thread serves the rest.
//
// The destructor waits for those threads.
#pragma once

#include "cluster/calls.hpp"
#include "cluster/follower_host.hpp"
#include "cluster/job_queue.hpp"

namespace ringlet::detail {

class HostedSystem final : LaunchListener {
 public:
  /// `host` is null unless every rank has one.
  HostedSystem(std::shared_ptr<LocalRank> rank, std::shared_ptr<FollowerHost> host,
               Exchange& exchange, SystemId system);
  ~HostedSystem();

  /// Stops the leases for good. The future is ready once no handler runs.
  std::shared_future<void> end_leases();

  /// Runs the job on the thread that serves such calls. Only the exchange thread calls this.
  void schedule(Call call, std::function<void()> job);

  std::vector<NodeDescription> describe() const;

  /// Runs a call with the arguments from `in`, and puts its results, if it has any, in `out`.
  void serve(Call call, u32 place, Frame& in, Frame& out);

 private:
  void serve_memory_call(Call call, u32 place, Frame& in, Frame& out);
  void prepare(NodeBackend& node, const PrepareArguments& arguments, Frame& out);
  void order(u32 place, const LaunchOrder& order);

  void receive(const NodeNews& news) override;
  void list_lanes(u32 place, Lease& lease) override {
    if (host_) host_->list_lanes(place, lease);
  }
  bool lanes_are_empty(u32 place, const LeaseReport& report) override {
    return !host_ || host_->lanes_are_empty(place, report);
  }
  bool try_park(u32 place, const LeaseReport& report) override {
    return !host_ || host_->try_park(place, report);
  }

  std::shared_ptr<LocalRank> local_rank_;
  std::shared_ptr<FollowerHost> host_;
  Exchange& exchange_;
  SystemId system_;
  std::map<std::byte*, Memory> memory_;
  std::mutex codes_mutex_;
  std::map<u64, std::unique_ptr<NewCode>> codes_;
  u64 codes_made_ = 0;
  std::stop_source stop_;
  std::atomic<bool> has_leases_ = false;
  std::atomic<u32> stopped_nodes_ = 0;
  std::promise<void> stopping_;
  std::shared_future<void> all_stopped_ = stopping_.get_future();
  JobQueue rank_jobs_;
  JobQueue host_jobs_;
  std::jthread rank_thread_;
  std::jthread host_thread_;
  std::jthread compile_thread_;
  std::jthread snapshot_thread_;
};

}  // namespace ringlet::detail

// The host of a rank other than the leader, and its ties to that rank's launch threads.
//
// It does for its own lanes what Leases does on the leader: it lists them for each lease, parks and
// wakes the nodes, and says when they run. The leader still decides how the leases run.
#pragma once

#include "cluster/host_links.hpp"
#include "runtime/hosts/host.hpp"

namespace ringlet::detail {

class Runtime;

class FollowerHost final : LaunchControl {
 public:
  /// The topology's other hosts are `links`.
  FollowerHost(const Options& options, const Topology& topology, std::shared_ptr<LocalRank> nodes,
               std::shared_ptr<HostLinks> links, Callee<Runtime> leader_runtime);
  ~FollowerHost() { links_->detach(); }

  Host& host() { return host_; }

  /// Lets sends wake the nodes, once their launch threads exist.
  void connect() { host_.status().gate.connect(*this); }
  /// Call it before the nodes stop for good.
  void disconnect();
  /// Fails whatever still uses the host, since the leader has ended the system.
  void close();

  // For the launch threads; see LaunchListener.

  void receive(const NodeNews& news);
  void list_lanes(u32 place, Lease& lease);
  bool lanes_are_empty(u32 place, const LeaseReport& report) {
    return host_.lanes().consumed_by(place, report.lane_heads);
  }
  bool try_park(u32 place, const LeaseReport& report) {
    return host_.status().gate.try_park(place, [&] { return lanes_are_empty(place, report); });
  }

 private:
  void wake(u32 place) override { host_.nodes().act(place, LeaseAction::wake); }
  void relist_lanes() override;
  u64 cut_leases_short() override;

  Host host_;
  std::shared_ptr<HostLinks> links_;
  Callee<Runtime> leader_;
  std::atomic<bool> is_ending_ = false;
  u64 requests_ = 0;  ///< Guarded by the gate's lock.
  std::mutex running_mutex_;
  Places running_;
};

}  // namespace ringlet::detail

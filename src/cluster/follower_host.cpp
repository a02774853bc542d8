#include "cluster/follower_host.hpp"

#include "runtime/runtime.hpp"

namespace ringlet::detail {

FollowerHost::FollowerHost(const Options& options, const Topology& topology,
                           std::shared_ptr<LocalRank> nodes, std::shared_ptr<HostLinks> links,
                           Callee<Runtime> leader_runtime)
    : host_(options, topology, std::move(nodes), false),
      links_(std::move(links)),
      leader_(std::move(leader_runtime)) {
  links_->attach(host_.mailbox());
}

void FollowerHost::disconnect() {
  is_ending_ = true;
  host_.status().gate.disconnect();
}

void FollowerHost::close() {
  disconnect();
  host_.fail("rank 0 has ended the system");
}

void FollowerHost::receive(const NodeNews& news) {
  const u32 place = news.node - host_.routing().topology().local.first;
  if (news.report) host_.note_report(place, *news.report);
  const std::lock_guard lock{running_mutex_};
  host_.status().event_count.set_node_running(running_.set(place, news.running).any());
}

void FollowerHost::list_lanes(u32 place, Lease& lease) {
  // A sender has been told that its message will not be taken.
  if (!is_ending_) host_.lanes().fill(place, lease);
}

void FollowerHost::relist_lanes() {
  for (u32 place = 0; place < host_.nodes().size(); ++place)
    host_.nodes().act(place, LeaseAction::stop);
}

// This must not wait for the leader, which may need a launch thread that is waiting for the gate.
u64 FollowerHost::cut_leases_short() {
  leader_.tell<&Runtime::report_to>(host_.routing().topology().host.rank, ++requests_);
  return requests_;
}

}  // namespace ringlet::detail

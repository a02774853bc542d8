#include "runtime/hosts/host.hpp"

#include <fmt/format.h>

#include <ringlet/error.hpp>

#include "backend/transfer.hpp"
#include "mailbox/losses/refused_spawns.hpp"
#include "runtime/nodes/membership.hpp"

namespace ringlet::detail {

Topology topology_of(LocalRank& local, u32 first, std::span<const NodeShape> all, HostPlace place) {
  std::vector<HostNode> nodes;
  u32 lanes = common_lanes;
  for (u32 own = 0; own < local.size(); ++own) {
    const NodeShape shape = all[first + own];
    nodes.push_back({local.host_allocator(own), shape.ingress_blocks != 0});
    lanes = std::min(lanes, shape.lanes);
  }
  const auto count = static_cast<u32>(all.size());
  return {.local = {first, local.size()},
          .nodes = std::move(nodes),
          .node_count = count,
          .lanes = lanes,
          .shards = Shards::of(all[first].shards),
          .most_parts = std::ranges::max(all, {}, &NodeShape::shards).shards + count - 1,
          .host = std::move(place)};
}

Host::Host(const Options& options, const Topology& topology, std::shared_ptr<LocalRank> nodes,
           bool simulated)
    : nodes_(std::move(nodes)), mailbox_(std::make_shared<Mailbox>(options, topology, simulated)) {
  nodes_->set_egress_rings(mailbox_->receive.egress_rings);
}

void Host::start(std::function<ReportTotals()> totals) {
  totals_ = std::move(totals);
  mailbox_->receive.progress_thread.start();
}

bool Host::covers(const ReportTotals& totals, std::span<const Lanes::Mark> marks) const {
  const u32 first = routing().topology().local.first;
  return std::ranges::all_of(marks, [&](Lanes::Mark mark) {
    return ahead(totals.lane_heads[first + mark.place][mark.set], mark.tail) >= 0;
  });
}

void Host::note_report(u32 place, const LeaseReport& report) {
  // If a shutdown has given up waiting for the nodes, the progress thread has ended.
  if (status().finished()) mailbox_->receive.egress_rings.drain_all(true);
  status().pending_columns.words_left +=
      report.column_words - std::exchange(column_words_[place], report.column_words);
}

void Host::add_receiver(Header first, ReceiverName name, u32 topic_levels) {
  mailbox_->registry.receiver_names.add(first, std::move(name));
  topic_levels_ = std::max(topic_levels_.load(), topic_levels);
}

void Host::set_route(u32 first_id, u32 ids, const std::shared_ptr<GroupRoute>& route) {
  if (!routing().has_routes()) return;
  const Lanes::Exclusion exclusion{lanes()};
  routing().set_route(first_id, ids, route);
}

void Host::set_listed_route(const RouteList& list) {
  const auto distribution = std::make_shared<const Distribution>(Distribution::listed(
      list.placement, list.positions, Membership{routing().topology().node_count}.nodes()));
  const Homes homes = distribution->homes(list.first, list.position_mask);
  const auto route = std::make_shared<GroupRoute>(GroupRoute{homes, homes, {}, distribution});
  // A bulk send from device memory looks up its receivers' nodes on the GPU.
  if (NodeBackend& node = nodes_->node(0);
      homes.chunks != nullptr && node.kind() == Backend::cuda) {
    route->device_table = node.allocate(distribution->chunks().size_bytes(), "a group's placement");
    store<Home>(node, as<Home>(route->device_table), distribution->chunks());
    route->on_first_node.chunks = as<Home>(route->device_table);
    route->on_first_node.spans = nullptr;
  }
  set_route(first_id_of(list.first), list.ids, route);
  routing().set_spread(list.first.group(), list.spread);
}

void Host::open_bodies() {
  if (mailbox_->send.bodies.to_node().capacity != 0) return;
  mailbox_->send.bodies.open(nodes_->bodies(),
                             static_cast<u32>(status().options.body_bytes / sizeof(BodyHeader)));
}

HostDeadLetters Host::count_dead_letters() {
  HostDeadLetters counted{{}, dead_letters().health().lost != 0};
  for (u32 reason = 0; reason < reason_count; ++reason)
    counted.by_reason[reason] = dead_letters().counted(static_cast<DeadLetterReason>(reason));
  return counted;
}

Health Host::health(std::string stuck) const {
  Health health = dead_letters().health();
  try {
    status().throw_if_faulted();
  } catch (const DeviceFault& fault) {
    return {Condition::faulted, fault.what(), health.lost};
  }
  if (!stuck.empty()) return {Condition::stuck, std::move(stuck), health.lost};
  if (status().gate.any(Gate::paused)) health.condition = Condition::paused;
  if (status().gate.any(Gate::draining | Gate::closed)) health.condition = Condition::closed;
  return health;
}

// Work moves from the nodes to egress rings and reply cells, from there to jobs, and from jobs to
// lanes, other jobs or other hosts. Looking in that order, and then seeing that no job began
// meanwhile, misses none.
HostActivity Host::activity(const std::vector<LaneHeads>& lane_heads) {
  const Topology& topology = routing().topology();
  const OtherHosts* others = topology.host.others.get();
  const u64 received = others != nullptr ? others->received() : 0;
  const auto lanes_are_consumed = [&] {
    for (u32 place = 0; place < topology.local.count; ++place) {
      if (!lanes().consumed_by(place, lane_heads[topology.local.first + place])) return false;
    }
    return true;
  };
  const u64 done = status().jobs_settled();
  if (!lanes_are_consumed() || status().jobs_queued() != done) return {false, received};
  mailbox_->receive.progress_thread.collect(true);
  return {lanes_are_consumed() && status().jobs_queued() == done &&
              (others == nullptr || others->has_delivered(others->forwarded())),
          received};
}

HostBacklog Host::backlog() {
  const u64 settled = status().jobs_settled();
  return {lanes().words_waiting(), mailbox_->receive.services.waiting(),
          status().jobs_queued() - settled};
}

void Host::collect_egress() {
  mailbox_->receive.egress_rings.drain_all(true);
  const OtherHosts* others = routing().topology().host.others.get();
  if (others == nullptr) return;
  const u64 forwarded = others->forwarded();
  const Duration timeout = status().options.pause_timeout;
  if (status().event_count.wait(deadline_after(timeout), [&] {
        return others->has_delivered(forwarded) || status().finished();
      }))
    return;
  throw Timeout{fmt::format(
      "messages for another rank's host had not arrived after Options::pause_timeout, {} s",
      seconds(timeout))};
}

void Host::set_gate(u64 flags, bool is_set) {
  is_set ? status().gate.set(flags) : status().gate.clear(flags);
  status().event_count.notify();
}

void Host::fail(const std::string& reason) {
  status().finish(std::make_exception_ptr(DeviceFault{reason}));
}

bool Host::finish(Duration timeout) {
  const Deadline deadline = status().event_count.after(timeout);
  mailbox_->receive.egress_rings.drain_all(true);
  status().finish();
  const bool quiet = status().event_count.wait(deadline, [&] {
    mailbox_->receive.progress_thread.collect(true);
    const u64 settled = status().jobs_settled();
    return status().jobs_queued() == settled;
  });
  // Rank 0 has ended the leases without a look at this rank's senders. Each may have been in a
  // send.
  if (routing().topology().host.rank != 0 && !status().faulted())
    dead_letters().count(Cause::cancelled, Header{}, lanes().count_unread());
  count_all_refused_spawns(dead_letters());
  status().log_limiter.write_all();
  return quiet;
}

void Host::join() {
  mailbox_->receive.progress_thread.join();
  mailbox_->receive.services.join();
  mailbox_->send_queue.close();
  status().log_limiter.write_all();
}

Hosts::Hosts(Host& own, const std::vector<std::shared_ptr<CallChannel>>& others)
    : own_(own), all_{Callee{own}} {
  for (const auto& channel : others) all_.emplace_back(channel);
}

}  // namespace ringlet::detail

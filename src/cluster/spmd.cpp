#include "cluster/spmd.hpp"

#include <fmt/format.h>

#include "runtime/hosts/argument_digest.hpp"
#include "runtime/runtime.hpp"

namespace ringlet::detail {
namespace {

/// It names the options on which the ranks must agree.
CollectiveCall describe_constructor(const Options& options) {
  return {fmt::format(
      "System({{{}.max_timers = {}, .max_monitors = {}, .body_bytes = {}}})",
      options.queue_bytes ? fmt::format(".queue_bytes = {}, ", *options.queue_bytes) : "",
      options.max_timers, options.max_monitors, options.body_bytes)};
}

class MpiSpmdRank final : public SpmdRank {
 public:
  MpiSpmdRank(RankParts parts, const Options& options)
      : parts_(std::move(parts)), options_(options), nodes_(start_rank(options, parts_.role)) {
    std::vector<NodeShape> own;
    for (u32 place = 0; place < nodes_->size(); ++place) own.push_back(nodes_->node(place).shape());
    Frame agreed = parts_.meetings->meet(
        describe_constructor(options), Frame::of(own), [&](std::span<Frame> ranks) {
          std::vector<NodeShape> all;
          std::vector<u32> first_nodes;
          for (Frame& shapes : ranks) {
            first_nodes.push_back(static_cast<u32>(all.size()));
            std::ranges::copy(shapes.get<std::vector<NodeShape>>(), std::back_inserter(all));
          }
          return Frame::of(parts_.leading->next_system(), first_nodes, all);
        });
    system_ = agreed.get<SystemId>();
    links_ = std::make_shared<HostLinks>(parts_.exchange, system_);
    if (parts_.leading) return;
    const u32 first = agreed.get<std::vector<u32>>().at(rank());
    const Topology topology =
        topology_of(*nodes_, first, agreed.get<std::vector<NodeShape>>(), place());
    host_ = std::make_shared<FollowerHost>(options, topology, nodes_, links_, leader());
    parts_.following->add(system_, std::move(nodes_), host_);
  }

  u32 rank() const override { return parts_.exchange->rank(); }

  Frame meet(const CollectiveCall& call, const std::function<Frame()>& work) override {
    return parts_.meetings->meet(
        {call.text, digest_of(wire_bytes(system_), call.digest), call.stage, call.is_unwinding}, {},
        [&](std::span<Frame> /*contributions*/) { return work(); });
  }

  void abandon_all(const std::string& reason) override {
    if (parts_.leading) return parts_.leading->abandon_all(reason);
    parts_.exchange->send(detail::leader, FrameKind::abandon, Frame::of(reason));
  }

  Ranks connect() override {
    Ranks ranks = parts_.leading->connect(system_, options_, [&] { return std::move(nodes_); });
    for (u32 other = 1; other < parts_.exchange->size(); ++other)
      ranks.other_hosts.push_back(Endpoint{parts_.caller, other, system_}.channel(Call::on_host));
    ranks.host = place();
    return ranks;
  }

  void serve(Runtime* runtime) override {
    parts_.leading->serve(system_, runtime);
    runtime != nullptr ? links_->attach(runtime->host().mailbox()) : links_->detach();
  }

  Host& host() override { return host_->host(); }

  Callee<Runtime> leader() override {
    return Callee<Runtime>{
        Endpoint{parts_.caller, detail::leader, system_}.channel(Call::on_runtime)};
  }

 private:
  HostPlace place() const { return {rank(), parts_.exchange->size(), links_}; }

  RankParts parts_;
  Options options_;
  std::shared_ptr<LocalRank> nodes_;  ///< Until they have been handed over.
  SystemId system_{};
  std::shared_ptr<HostLinks> links_;
  std::shared_ptr<FollowerHost> host_;  ///< Null on the leader.
};

}  // namespace

std::unique_ptr<SpmdRank> start_spmd(const RankParts& parts, const Options& options) {
  return std::make_unique<MpiSpmdRank>(parts, options);
}

}  // namespace ringlet::detail

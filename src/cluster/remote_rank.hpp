// The leader's proxies for other ranks and their nodes. Each operation is a call; see calls.hpp.
#pragma once

#include <optional>

#include "cluster/calls.hpp"

namespace ringlet::detail {

/// The leader's proxy for the nodes that another rank gives to one system.
class RemoteRank final : public Rank {
 public:
  /// Asks the rank to start its nodes. `finish_starting` waits for them, so that all ranks can
  /// start in parallel.
  RemoteRank(Endpoint endpoint, const Options& options);
  ~RemoteRank() override;
  void finish_starting();

  u32 size() const override { return static_cast<u32>(nodes_.size()); }
  NodeBackend& node(u32 place) override { return *nodes_.at(place); }
  Callee<LocalRank> callee() override {
    return Callee<LocalRank>{endpoint_.channel(Call::on_rank)};
  }
  Memory allocate_common(u32 place, std::size_t bytes, std::string_view purpose) override;

  std::vector<NodeLinks> connect_links(const LinkPlan& plan) override;
  std::vector<BodyRing> open_bodies(u32 units) override;
  std::vector<u32> reset_links() override;
  void start_leases(std::span<const Node> nodes, LeaseTerms terms,
                    LaunchListener& listener) override;
  void end_leases() override;
  u64 order(u32 place, const LaunchOrder& order) override;
  void revise(u32 place, const Node& node) override;

 private:
  u64 measure_clock() const;
  Endpoint endpoint_of(u32 place) const {
    return {endpoint_.caller, endpoint_.rank, endpoint_.system, place};
  }
  Node with_clock(Node node) const;

  Endpoint endpoint_;
  std::optional<Caller::Reply> started_;
  u32 first_node_ = 0;
  std::vector<std::unique_ptr<NodeBackend>> nodes_;
  u64 clock_offset_ = 0;  ///< The offset from that rank's steady clock to the leader's.
};

}  // namespace ringlet::detail

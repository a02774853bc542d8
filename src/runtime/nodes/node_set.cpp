#include "runtime/nodes/node_set.hpp"

#include <fmt/format.h>

#include <ringlet/error.hpp>

namespace ringlet::detail {
namespace {

/// The most channels of a link in pinned memory. More would only crowd the bus with polls.
constexpr u32 most_pinned_channels = 16;
/// Lanes share the host channels. This many give the first senders one each.
constexpr u32 most_host_channels = 8;

}  // namespace

u32 Ranks::node_count() const {
  u32 count = local->size();
  for (const auto& rank : remote) count += rank->size();
  return count;
}

NodeSet::NodeSet(Ranks& ranks, const Options& options, const EgressRings& egress_rings)
    : local_(*ranks.local), options_(options), ranks_{&local_} {
  if (ranks.node_count() > max_nodes) {
    throw InvalidArgument{fmt::format("there are {} nodes, and a system has at most {}",
                                      ranks.node_count(), max_nodes)};
  }
  for (const auto& rank : ranks.remote) ranks_.push_back(rank.get());
  LinkPlan plan{{}, 0};
  if (const u32 channels = choose_channels(); channels != 0) {
    // Within a process, only messages for stopped groups take a host channel. A system of many
    // nodes has few channels in each link, to save memory.
    const u32 fewest = ranks.node_count() <= 8 ? most_host_channels / 2 : 1;
    plan.host_channels =
        ranks.remote.empty() ? 1 : std::clamp(channels / 4, fewest, most_host_channels);
    plan.channels = channels + plan.host_channels;
  }
  for (u32 rank = 0; rank < ranks_.size(); ++rank)
    plan.rank_of_node.insert(plan.rank_of_node.end(), ranks_[rank]->size(), rank);

  for (Rank* rank : ranks_) {
    const std::vector<NodeLinks> node_links = rank->connect_links(plan);
    for (u32 place = 0; place < rank->size(); ++place) {
      nodes_.emplace_back(rank->node(place), options, node_links[place], local_.size(),
                          egress_rings);
    }
    ++plan.rank;
  }
}

u32 NodeSet::choose_channels() const {
  u32 nodes = 0;
  u32 most = ~0U;
  for (Rank* rank : ranks_) {
    nodes += rank->size();
    for (u32 place = 0; place < rank->size(); ++place) {
      const NodeBackend& node = rank->node(place);
      const bool pinned =
          node.kind() == Backend::cuda && (ranks_.size() > 1 || !local_.all_are_peers());
      most = std::min({most, node.shape().channels, pinned ? most_pinned_channels : ~0U});
    }
  }
  return nodes == 1 ? 0 : std::max(most / (nodes - 1), 1U);
}

std::string NodeSet::name() const {
  std::string names;
  for (std::size_t i = 0, alike = 0; i < nodes_.size(); i += alike) {
    const std::string name = nodes_[i].backend().name();
    for (alike = 1; i + alike < nodes_.size() && nodes_[i + alike].backend().name() == name;)
      ++alike;
    names +=
        (i == 0 ? "" : ", ") + (alike == 1 ? name : fmt::format("{} nodes of {}", alike, name));
  }
  return names;
}

std::vector<u32> NodeSet::reset_links() {
  for (std::size_t i = 1; i < ranks_.size(); ++i) ranks_[i]->reset_links();
  return local_.reset_links();
}

void NodeSet::provide_timers() {
  for (NodeMemory& memory : nodes_) memory.provide_timers();
}

void NodeSet::provide_bodies(Bodies& bodies) {
  if (bodies.to_node().capacity != 0) return;
  const auto units = static_cast<u32>(options_.body_bytes / sizeof(BodyHeader));
  auto memory = nodes_.begin();
  for (Rank* rank : ranks_) {
    for (const BodyRing& outbound : rank->open_bodies(units)) (memory++)->provide_bodies(outbound);
  }
  bodies.open(local_.bodies(), units);
}

void NodeSet::set_dead_letter_receiver(Header to) {
  for (NodeMemory& memory : nodes_) memory.set_dead_letter_receiver(to);
}

}  // namespace ringlet::detail

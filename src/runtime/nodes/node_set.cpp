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

std::vector<NodeShape> Ranks::shapes() const {
  std::vector<NodeShape> all;
  const auto add = [&](Rank& rank) {
    for (u32 place = 0; place < rank.size(); ++place) all.push_back(rank.node(place).shape());
  };
  add(*local);
  for (const auto& rank : remote) add(*rank);
  return all;
}

NodeSet::NodeSet(Ranks& ranks, const Options& options)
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
  rank_of_node_ = plan.rank_of_node;

  for (Rank* rank : ranks_) {
    const std::vector<NodeLinks> node_links = rank->connect_links(plan);
    for (u32 place = 0; place < rank->size(); ++place)
      nodes_.emplace_back(rank->node(place), options, node_links[place], local_.size());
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

u32 NodeSet::number_of(const NodeBackend& backend) const {
  const auto found =
      std::ranges::find(nodes_, &backend, [](auto& each) { return &each.backend(); });
  return static_cast<u32>(found - nodes_.begin());
}

void NodeSet::copy(u32 node, std::span<std::byte> to, NodeAddress from) {
  const Callee<LocalRank> receiver = rank_of(node).callee();
  const u32 to_rank = rank_of_node_[node];
  const u32 from_rank = rank_of_node_[from.node];
  if (to_rank == from_rank) {
    return receiver.call<&LocalRank::copy>(place_of(node), to.data(), place_of(from.node),
                                           from.data, to.size());
  }
  const u32 number = transfers_++;
  const MemoryTransfer out{
      const_cast<std::byte*>(from.data), to.size(), place_of(from.node), to_rank, number, true};
  const MemoryTransfer in{to.data(), to.size(), place_of(node), from_rank, number, false};
  const auto sending = rank_of(from.node).callee().start<&LocalRank::transfer>(out);
  const auto receiving = receiver.start<&LocalRank::transfer>(in);
  // This process's own end runs only as it is awaited, and the other end needs it.
  await_all(receiver.is_local() ? std::vector{receiving, sending}
                                : std::vector{sending, receiving});
}

std::vector<std::vector<u32>> NodeSet::reset_links() {
  std::vector<std::vector<u32>> bodies(ranks_.size());
  for (std::size_t i = ranks_.size(); i-- != 0;) bodies[i] = ranks_[i]->reset_links();
  return bodies;
}

void NodeSet::provide_timers() {
  for (NodeMemory& memory : nodes_) memory.provide_timers();
}

void NodeSet::set_dead_letter_receiver(Header to) {
  for (NodeMemory& memory : nodes_) memory.set_dead_letter_receiver(to);
}

}  // namespace ringlet::detail

#include "runtime/checkpoint/restored_homes.hpp"

#include <set>

namespace ringlet::detail {

RestoredHomes::RestoredHomes(const Image& image, const NodeSet& node_set, Membership& membership)
    : membership_(membership) {
  std::vector<u32> old_ranks = image.rank_of_node;
  for (auto node = static_cast<u32>(old_ranks.size()); node < std::max(image.nodes, 1U); ++node)
    old_ranks.push_back(node < image.nodes_in_process ? 0 : 1);
  const std::vector<u32>& new_ranks = node_set.rank_of_node();
  const std::vector<u32>& open = membership.nodes().open;
  std::set<u32> with_buffers;
  for (const StoredBuffer& buffer : image.buffers) {
    if (!buffer.replicated) with_buffers.insert(old_ranks[buffer.section.node]);
  }

  bool is_kept = image.nodes > 1 && image.nodes == node_set.size() && image.nodes == open.size();
  for (u32 node = 1; is_kept && node < image.nodes; ++node) {
    is_kept = !with_buffers.contains(old_ranks[node]) || old_ranks[node] != old_ranks[node - 1] ||
              new_ranks[node] == new_ranks[node - 1];
  }
  if (is_kept) {
    new_nodes_ = open;
  } else if (with_buffers.size() <= 1 || node_set.ranks().size() == 1) {
    if (!with_buffers.empty()) end_ = node_set.local().size();
  } else {
    std::vector<std::vector<u32>> open_by_rank;
    for (const u32 node : open) {
      if (open_by_rank.empty() || new_ranks[open_by_rank.back().back()] != new_ranks[node])
        open_by_rank.emplace_back();
      open_by_rank.back().push_back(node);
    }
    std::vector<std::size_t> turns(open_by_rank.size());
    for (const u32 old_rank : old_ranks) {
      const std::size_t rank = old_rank % open_by_rank.size();
      new_nodes_.push_back(open_by_rank[rank][turns[rank]++ % open_by_rank[rank].size()]);
    }
  }
}

Distribution RestoredHomes::place(const StoredGroup& group) const {
  if (new_nodes_.empty())
    return membership_.place_again({group.kind, group.grows}, {}, group.positions, end_);
  PlacementList list = group.placement;
  for (u16& node : list.nodes) node = static_cast<u16>(new_nodes_[node]);
  return Distribution::listed(list, group.positions, membership_.nodes());
}

}  // namespace ringlet::detail
